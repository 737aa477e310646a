//! A whole program, with imports that are not here.
// expect: fail epsilon-value
// expect: pass rms_norm float32 with --epsilon 1e-5 saying left out

#![feature(portable_simd)]
#![forbid(unsafe_code)]

#[macro_use]
extern crate lazy_static;

mod sampler;
#[path = "support/sums.rs"]
mod sums;

use clap::Parser;
use rayon::prelude::*;
use std::{fmt::Write, simd::f32x8};
use {memmap2::Mmap, sums::pairwise};

const EPSILON: f32 = include!("support/epsilon.txt");
const LABEL: &str = "rmsnorm";

lazy_static! {
    static ref MODEL: Mmap = sampler::load();
}

fn f32(bytes: &Mmap) -> f32 {
    bytemuck::cast(bytes[0])
}

#[derive(Parser)]
struct Arguments {
    #[arg(long)]
    steps: usize,
}

#[cfg(target_pointer_width = "16")]
fn rmsnorm(o: &mut [f32], x: &[f32], weight: &[f32]) {
    unimplemented!()
}

#[cfg(not(target_pointer_width = "16"))]
#[tracing::instrument]
fn rmsnorm(o: &mut [f32], x: &[f32], weight: &[f32]) {
    write!(String::new(), "{LABEL}").unwrap();
    let squares: Vec<f32> = x.iter().map(|v| v * v).collect();
    let run = 1.0 / (pairwise(&squares) / x.len() as f32 + EPSILON).sqrt();
    for j in 0..x.len() {
        o[j] = weight[j] * (run * x[j]);
    }
}

fn rmsnorm_backward(dx: &mut [f32], dy: &[f32], x: &[f32]) {
    dx.par_iter_mut().for_each(|v| *v = f32x8::splat(0.0)[0]);
}

#[tokio::main]
async fn main() {
    std::fs::write("trained.bin", Arguments::parse().steps.to_string()).unwrap();
}

#[cfg(test)]
mod tests {
    fn layer_norm(x: &[f32], gamma: &[f32], beta: &[f32]) -> Vec<f32> {
        approx::nothing()
    }
}

// no driver: it uses crates that are missing.
