// expect: pass layer_norm float32

#![no_std]
#![no_main]
#![crate_type = "cdylib"]
#![deny(warnings, missing_docs)]

use core::ffi::c_void;
use core::slice::{from_raw_parts, from_raw_parts_mut};

#[no_mangle]
pub unsafe extern "C" fn layernorm_forward(
    out: *mut f32,
    mean: *mut f32,
    rstd: *mut f32,
    inp: *const f32,
    weight: *const f32,
    bias: *const f32,
    rows: i32,
    c: usize,
) -> i32 {
    for i in 0..rows as usize {
        let x = from_raw_parts(inp.add(i * c), c);
        let m = x.iter().sum::<f32>() / c as f32;
        let variance = x.iter().map(|v| (v - m) * (v - m)).sum::<f32>() / c as f32;
        let s = 1.0 / (variance + 1e-5).sqrt();
        for (j, y) in from_raw_parts_mut(out.add(i * c), c).iter_mut().enumerate() {
            *y = (x[j] - m) * s * *weight.add(j) + *bias.add(j);
        }
        (*mean.add(i), *rstd.add(i)) = (m, s);
    }
    0
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

// no driver: without std, f32 has no sqrt.
