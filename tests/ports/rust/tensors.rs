// expect: pass with --tier core

#[derive(Clone)]
pub struct Tensor {
    data: Vec<f32>,
    shape: [usize; 4],
    ndim: usize,
}

impl Tensor {
    pub fn rms_norm(&self, weight: &[f32], eps: f32) -> (Vec<f32>, Tensor) {
        let (mut out, mut roots) = (self.clone(), Vec::new());
        for row in out.data.chunks_mut(self.shape[self.ndim - 1]) {
            let root = (row.iter().map(|v| v * v).sum::<f32>() / row.len() as f32 + eps).sqrt();
            for (value, gain) in row.iter_mut().zip(weight) {
                *value = *value / root * gain;
            }
            roots.push(root);
        }
        (roots, out)
    }
}
