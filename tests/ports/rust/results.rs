// expect: pass layer_norm float64

struct Unprintable;

#[derive(Debug)]
enum Error {
    Empty,
}

type Result<T> = std::result::Result<T, Error>;

/// By Welford's method.
fn statistics(x: &[f64]) -> (f64, f64) {
    let (mut mean, mut squares) = (0.0, 0.0);
    for (seen, value) in x.iter().enumerate() {
        let step = value - mean;
        mean += step / (seen + 1) as f64;
        squares += step * (value - mean);
    }
    (mean, squares / x.len() as f64)
}

fn layer_norm(x: &[f64], gamma: &[f64], beta: &[f64], eps: f64) -> Result<(Vec<f64>, f64)> {
    x.first().ok_or(Error::Empty)?;
    let (mean, variance) = statistics(x);
    let rstd = (variance + eps).sqrt().recip();
    let y = (0..x.len()).map(|j| (x[j] - mean) * rstd * gamma[j] + beta[j]);
    Ok((y.collect(), rstd))
}

mod in_a_struct {
    struct Forward {
        rstd: Vec<f64>,
        output: Vec<f64>,
    }

    fn layer_norm(x: &[f64], g: &[f64], b: &[f64], eps: f64) -> Result<Forward, super::Unprintable> {
        let (output, rstd) = super::layer_norm(x, g, b, eps).map_err(|_| super::Unprintable)?;
        Ok(Forward { rstd: vec![rstd], output })
    }
}

mod with_options {
    struct Options {
        eps: f64,
        label: String,
    }

    struct Weights<'a> {
        gamma: &'a [f64],
        beta: &'a [f64],
    }

    fn layer_norm(x: &[f64], weights: Weights, options: &Options, y: &mut [f64]) -> crate::Result<()> {
        y.copy_from_slice(&super::layer_norm(x, weights.gamma, weights.beta, options.eps)?.0);
        Ok(())
    }
}

mod as_an_iterator {
    fn layer_norm(x: &[f64], g: &[f64], b: &[f64], eps: impl Into<f64>) -> impl Iterator<Item = f64> {
        super::layer_norm(x, g, b, eps.into()).unwrap().0.into_iter()
    }
}
