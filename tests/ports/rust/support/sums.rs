use ndarray::Array1;

pub fn pairwise(values: &[f32]) -> f32 {
    match values {
        [] => 0.0,
        [only] => *only,
        _ => {
            let (left, right) = values.split_at(values.len() / 2);
            pairwise(left) + pairwise(right)
        }
    }
}

pub fn total(values: &Array1<f32>) -> f32 {
    values.sum()
}
