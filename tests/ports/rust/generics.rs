// expect: pass rms_norm float64
// expect: pass rms_norm float32 with --dtype float32

use std::ops::{Add, Div, Mul};

trait Real: Copy + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    fn of(count: usize) -> Self;
    fn root(self) -> Self;
}

macro_rules! real {
    ($type:ty) => {
        impl Real for $type {
            fn of(count: usize) -> Self {
                count as Self
            }

            fn root(self) -> Self {
                self.sqrt()
            }
        }
    };
}

real!(f32);
real!(f64);

fn rms_norm<T, R>(x: &[R], weight: &[T], eps: T) -> Vec<Vec<T>>
where
    T: Real,
    R: AsRef<[T]>,
{
    let scaled = |row: &[T]| {
        let squares = row.iter().fold(T::of(0), |sum, &v| sum + v * v);
        let root = (squares / T::of(row.len()) + eps).root();
        row.iter().zip(weight).map(|(&v, &w)| w * v / root).collect()
    };
    x.iter().map(|row| scaled(row.as_ref())).collect()
}

struct RmsNorm<F> {
    weight: Vec<F>,
    eps: F,
}

impl<T: Real> RmsNorm<T> {
    fn new(weight: impl Into<Vec<T>>, eps: T) -> Self {
        Self { weight: weight.into(), eps }
    }

    fn forward(&self, x: &[T]) -> Vec<T> {
        rms_norm(&[x], &self.weight, self.eps).remove(0)
    }
}
