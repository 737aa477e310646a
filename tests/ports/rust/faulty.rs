// expect: fail one-pass-variance with --function layer_norm
// expect: fail with --function rms_norm_unchecked saying wrote past the end of out
// expect: fail with --function rms_norm_wide saying NaN
// expect: fail with --function rms_norm_fallible saying returned Err("too wide")
// expect: fail with --function rms_norm_blocks saying faulty.rs:38: index out of bounds
// expect: error bind with --function RmsNorm saying can be set for weight

fn layer_norm(x: &[f32], gamma: &[f32], beta: &[f32], eps: f32) -> Vec<f32> {
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let variance = x.iter().map(|v| v * v).sum::<f32>() / x.len() as f32 - mean * mean;
    (0..x.len()).map(|j| (x[j] - mean) / (variance + eps).sqrt() * gamma[j] + beta[j]).collect()
}

fn root(x: &[f64], eps: f64) -> f64 {
    (x.iter().map(|v| v * v).sum::<f64>() / x.len() as f64 + eps).sqrt()
}

unsafe fn rms_norm_unchecked(out: *mut f64, x: *const f64, w: *const f64, d: usize, eps: f64) {
    let root = root(std::slice::from_raw_parts(x, d), eps);
    (0..=d).for_each(|j| *out.add(j) = *x.add(j) * *w.add(j) / root);
}

unsafe fn rms_norm_wide(x: &[f64], w: &[f64], eps: f64) -> Vec<f64> {
    let root = root(std::slice::from_raw_parts(x.as_ptr(), x.len() + 1), eps);
    x.iter().zip(w).map(|(v, w)| v * w / root).collect()
}

fn rms_norm_fallible(x: &[f64], w: &[f64], eps: f64) -> Result<Vec<f64>, &'static str> {
    let root = root(x, eps);
    let y = x.iter().zip(w).map(|(v, w)| v * w / root);
    (x.len() < 100).then(|| y.collect()).ok_or("too wide")
}

fn rms_norm_blocks(x: &mut [f64], w: &[f64], eps: f64) {
    let root = root(x, eps);
    for j in (0..x.len()).step_by(2) {
        x[j] *= w[j] / root;
        x[j + 1] *= w[j + 1] / root;
    }
}

struct RmsNorm {
    weight: Vec<f64>,
    halves: Vec<f64>,
}

impl RmsNorm {
    fn new(dim: usize) -> Self {
        let weight = vec![1.0; dim];
        let halves = weight.iter().map(|w| w / 2.0).collect();
        Self { weight, halves }
    }

    fn forward(&self, x: &[f64]) -> Vec<f64> {
        let root = root(x, 1e-6);
        x.iter().zip(&self.halves).map(|(v, half)| 2.0 * half * v / root).collect()
    }
}
