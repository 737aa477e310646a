// expect: pass rms_norm float32 layer_norm float64

use crate::tensor::Matrix;
use crate::Tensor;

pub fn rms_norm(x: &Tensor, weight: &Tensor, eps: f32) -> Tensor {
    let mut y = x.clone();
    for row in y.rows_mut() {
        let root = (row.iter().map(|v| v * v).sum::<f32>() / row.len() as f32 + eps).sqrt();
        row.iter_mut().enumerate().for_each(|(j, v)| *v *= weight[j] / root);
    }
    y
}

pub struct Parameter {
    value: Matrix,
    steps: usize,
}

pub struct LayerNorm {
    gamma: Parameter,
    beta: Matrix,
    eps: f64,
}

impl LayerNorm {
    pub fn forward(&self, x: &mut Matrix) {
        let width = x.cols as f64;
        for row in x.data.chunks_mut(x.cols) {
            let mean = row.iter().sum::<f64>() / width;
            let root = (row.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / width + self.eps).sqrt();
            for (j, v) in row.iter_mut().enumerate() {
                *v = (*v - mean) / root * self.gamma.value.data[j] + self.beta.data[j];
            }
        }
    }
}

// no driver: its crate uses crates that are missing.
