// Each of these takes or returns its numbers in another way.
// expect: pass rms_norm float32 float64

use std::borrow::Cow;

type Row = Vec<f64>;
type Matrix<T> = Vec<Vec<T>>;

fn scaled(x: &[f64], weight: &[f64], eps: f64) -> Row {
    let root = (x.iter().map(|v| v * v).sum::<f64>() / x.len() as f64 + eps).sqrt();
    x.iter().zip(weight).map(|(v, w)| w * v / root).collect()
}

mod owned {
    use super::*;

    fn rms_norm(x: Matrix<f64>, weight: &Row, eps: f64) -> Matrix<f64> {
        x.into_iter().map(|row| scaled(&row, weight, eps)).collect()
    }

    mod boxed {
        fn rms_norm(x: Box<[f64]>, weight: Box<[f64]>, eps: Option<f64>) -> Box<[f64]> {
            crate::scaled(&x, &weight, eps.unwrap_or(1e-6)).into()
        }
    }
}

mod borrowed_rows {
    pub fn rms_norm(x: &[&[f64]], weight: Option<&[f64]>, eps: f64, out: &mut [&mut [f64]]) {
        for (row, target) in x.iter().zip(out) {
            target.copy_from_slice(&super::scaled(row, weight.unwrap(), eps));
        }
    }
}

mod three_deep {
    pub fn rms_norm(x: &mut Vec<Vec<Vec<f64>>>, weight: &[f64], eps: f64) {
        for row in x.iter_mut().flatten() {
            *row = super::scaled(row, weight, eps);
        }
    }
}

mod pushed {
    pub fn rms_norm(x: &[f64], weight: &[f64], eps: f64, out: &mut Vec<f64>) {
        out.extend(super::scaled(x, weight, eps));
    }
}

mod flat {
    pub fn rms_norm<'a>(x: &'a mut [f32], w: &[f32], dim: usize, eps: f32) -> &'a [f32] {
        for row in x.chunks_exact_mut(dim) {
            let scale = (row.iter().map(|v| v * v).sum::<f32>() / dim as f32 + eps).sqrt().recip();
            row.iter_mut().zip(w).for_each(|(v, w)| *v *= scale * w);
        }
        x
    }
}

fn rms_norm<'a>(x: impl AsRef<[f64]>, weight: Cow<'a, [f64]>, eps: &f64) -> Cow<'a, [f64]> {
    scaled(x.as_ref(), &weight, *eps).into()
}
