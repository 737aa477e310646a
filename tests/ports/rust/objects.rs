// expect: pass rms_norm float64

fn scaled(x: &[f64], weight: &[f64], eps: f64) -> Vec<f64> {
    let root = (x.iter().map(|v| v * v).sum::<f64>() / x.len() as f64 + eps).sqrt();
    x.iter().zip(weight).map(|(v, w)| w * v / root).collect()
}

trait Layer<Input: ?Sized> {
    type Output;
    fn forward(&mut self, x: &Input) -> Self::Output;
}

struct Solution;

impl Solution {
    pub fn rms_norm(x: Vec<f64>, weight: Vec<f64>, epsilon: f64) -> Vec<f64> {
        scaled(&x, &weight, epsilon)
    }
}

mod sized {
    pub struct RmsNorm {
        weight: Vec<f64>,
        gradient: Vec<f64>,
        last_input: Vec<f64>,
        eps: f64,
    }

    impl RmsNorm {
        pub fn new(dim: usize, eps: f64) -> Result<Self, String> {
            let weight = vec![1.0; dim];
            Ok(Self { gradient: vec![0.0; weight.len()], weight, last_input: vec![], eps })
        }
    }

    impl super::Layer<[f64]> for RmsNorm {
        type Output = Vec<f64>;

        fn forward(&mut self, x: &[f64]) -> Self::Output {
            self.last_input = x.to_vec();
            super::scaled(x, &self.weight, self.eps)
        }
    }
}

mod literal {
    #[derive(Clone, Debug, serde::Serialize)]
    pub struct RmsNorm<'a> {
        #[serde(rename = "g")]
        weight: &'a [f64],
        eps: f64,
        name: String,
    }

    impl<'a> RmsNorm<'a> {
        pub fn load(file: &'a checkpoints::File) -> Self {
            file.layer()
        }

        fn forward(&self, x: &[f64]) -> Vec<f64> {
            super::scaled(x, self.weight, self.eps)
        }
    }
}

mod configured {
    pub struct Config {
        hidden_size: usize,
        vocabulary: String,
        rms_norm_eps: f64,
    }

    impl Default for Config {
        fn default() -> Self {
            Self { hidden_size: 8, vocabulary: "bytes".into(), rms_norm_eps: 1e-6 }
        }
    }

    pub struct RmsNorm {
        weight: Box<[f64]>,
        eps: f64,
    }

    impl RmsNorm {
        fn new(config: &Config) -> Self {
            assert_eq!(config.vocabulary, "bytes");
            Self { weight: vec![1.0; config.hidden_size].into(), eps: config.rms_norm_eps }
        }

        fn forward(self, x: &[f64]) -> Vec<f64> {
            super::scaled(x, &self.weight, self.eps)
        }
    }
}

mod tuple {
    struct RmsNorm(Vec<f64>, f64);

    impl RmsNorm {
        fn new(weight: &[f64], eps: f64) -> RmsNorm {
            RmsNorm(weight.to_vec(), eps)
        }

        fn forward(&self, x: &[f64]) -> Vec<f64> {
            super::scaled(x, &self.0, self.1)
        }
    }
}

mod extension {
    trait Normalize {
        fn rms_norm(&mut self, weight: &[f64], eps: f64);
    }

    impl Normalize for [f64] {
        fn rms_norm(&mut self, weight: &[f64], eps: f64) {
            self.copy_from_slice(&super::scaled(self, weight, eps));
        }
    }
}

// no driver: it uses crates that are missing.
