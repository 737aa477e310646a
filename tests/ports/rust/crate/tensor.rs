use rand::Rng;
use std::ops::Index;

#[derive(Clone)]
pub struct Tensor {
    data: Vec<f32>,
    shape: Vec<usize>,
    grad: Option<Box<Tensor>>,
}

impl Tensor {
    pub fn random(rng: &mut impl Rng) -> Self {
        rng.gen()
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.data.chunks_mut(*self.shape.last().unwrap())
    }
}

impl Index<usize> for Tensor {
    type Output = f32;

    fn index(&self, at: usize) -> &f32 {
        &self.data[at]
    }
}

impl rand::Fill for Tensor {
    fn try_fill(&mut self) {}
}

#[derive(Clone)]
pub struct Matrix {
    pub rows: usize,
    pub cols: usize,
    pub data: Vec<f64>,
}
