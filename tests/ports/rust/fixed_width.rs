// expect: error with --select example/three-four saying --max-width 4 --width-multiple 4
// expect: pass rms_norm with --max-width 4 --width-multiple 4

const WIDTH: usize = 4;

fn rms_norm(x: &[f64; WIDTH], weight: [f64; WIDTH], eps: f64) -> [f64; WIDTH] {
    let root = (x.iter().map(|v| v * v).sum::<f64>() / WIDTH as f64 + eps).sqrt();
    std::array::from_fn(|j| x[j] * weight[j] / root)
}
