// expect: error build saying `rayon`

use rayon::prelude::*;

fn rms_norm(x: &[f64], w: &[f64], eps: f64) -> Vec<f64> {
    let root = (x.iter().map(|v| v * v).sum::<f64>() / x.len() as f64 + eps).sqrt();
    x.par_iter().zip(w).map(|(v, w)| v * w / root).collect()
}
