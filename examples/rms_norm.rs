/// Scales each row of `x` by the reciprocal of its root mean square, then by `weight`.
pub fn rms_norm(x: &[Vec<f64>], weight: &[f64], epsilon: f64) -> Vec<Vec<f64>> {
    x.iter()
        .map(|row| {
            let mean_square = row.iter().map(|v| v * v).sum::<f64>() / row.len() as f64;
            let root = (mean_square + epsilon).sqrt();
            row.iter().zip(weight).map(|(v, w)| w * v / root).collect()
        })
        .collect()
}
