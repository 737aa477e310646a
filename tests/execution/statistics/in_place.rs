pub fn rms_norm(x: &mut [f64], weight: &[f64], rows: usize, eps: f64) -> Vec<f64> {
    let mut rstd = Vec::with_capacity(rows);
    for row in x.chunks_mut(weight.len()) {
        let squares: f64 = row.iter().map(|value| value * value).sum();
        let scale = 1.0 / (squares / weight.len() as f64 + eps).sqrt();
        for (value, gain) in row.iter_mut().zip(weight) {
            *value *= scale * gain;
        }
        rstd.push(1.0 * scale);
    }
    rstd
}
