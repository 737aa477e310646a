pub fn rms_norm(x: &[f64], weight: &[f64], out: &mut [f64], d: usize, eps: f64) -> Vec<f64> {
    let mut rstd = Vec::new();
    for (row, y) in x.chunks(d).zip(out.chunks_mut(d)) {
        let scale = 1.0 / (row.iter().map(|v| v * v).sum::<f64>() / d as f64 + eps).sqrt();
        for i in 0..d {
            y[i] = row[i] * scale * weight[i];
        }
        rstd.push(1.0 * scale);
    }
    rstd
}
