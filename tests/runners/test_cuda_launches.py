"""CUDA kernels that have no launcher: which launches are tried, and which one is offered."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from support import check_one, needs_toolchain, said, write

import normcheck
from normcheck.binder.calls import spell
from normcheck.config.options import Options
from normcheck.execution.limits import Pace
from normcheck.pipeline.job import Job
from normcheck.pipeline.wrapping import target_to_wrap
from normcheck.toolkit.launches import split_call
from normcheck.toolkit.plugins import language_of

pytestmark = needs_toolchain("cuda")
PORTS = Path(__file__).with_name("cuda")
FEW = ["example", "rows/n3", "width/d64", "width/d33", "rank", "unaligned"]

KERNEL = f"""
#include "{PORTS / "rows.cuh"}"
#define THREADS 64
template <class T, int BLOCK>
__global__ void rmsnorm(T *out, const T *x, const T *weight, int n_rows, int cols, float eps) {{
    extern __shared__ float unused[];
    const int row = blockIdx.x * (BLOCK / 32) + threadIdx.x / 32;
    if (row < n_rows) rms_norm_row(out + row * cols, x + row * cols, weight, cols, eps);
}}
"""
MAIN = """
int main() {
    const int M = 8, N = 768, per_block = THREADS / 32;
    double *out, *x, *weight;
    auto needs_a_flag = [] __device__ () {};
    dim3 grid((M + per_block - 1) / per_block);
    rmsnorm<double, THREADS><<<grid, THREADS, N * sizeof(float)>>>(out, x, weight, M, N, 1e-5f);
}
"""


def target(folder, source):
    job = Job(str(write(folder, "port.cu", source)), Options())
    return target_to_wrap(job, job.read(), language_of(job.location))


def guesses(folder, source):
    """The error of the file's kernel, before any launch is tried."""
    return target(folder, source).error


def test_a_bare_kernel_passes_with_the_launch_that_main_has(tmp_path):
    port = write(tmp_path, "port.cu", KERNEL + MAIN)
    entry = check_one(port, select=FEW, tolerance=1e-4)
    assert (entry.verdict, entry.dtype) == ("pass", "float64"), said(entry)
    assert "the kernel is launched as on line 16" in said(entry)
    grid = "dim3((rows + (64 / 32) - 1) / (64 / 32))"
    assert entry.call.startswith(f"rmsnorm<double, 64><<<{grid}, 64, d * sizeof(float)>>>(")
    call = entry.call.replace(", 64, d", ", THREADS, d")
    entry = check_one(port, call=call, select=FEW, tolerance=1e-4)
    assert (entry.verdict, entry.dtype, entry.call) == ("pass", "float64", call), said(entry)
    assert not entry.caveats


def test_a_template_is_tried_with_usual_arguments(tmp_path):
    first = guesses(tmp_path, KERNEL).calls[0]
    assert first == "rmsnorm<float, 256><<<rows, 256, 32768>>>(out, x, weight, rows, d, epsilon)"


@pytest.mark.parametrize(
    ("launch", "first"),
    [
        (
            "int threads = 32; while (threads < n) threads *= 2; K<<<m, threads>>>",
            "<<<rows, 256>>>",
        ),
        ("if (n < 64) K<<<m, 64>>>", "<<<rows, 64>>>"),
        ("K<<<1, 128>>>", "<<<rows, 128>>>"),
    ],
    ids=["changed", "for-some-widths", "for-one-size"],
)
def test_a_launch_that_is_not_wholly_read_is_a_guess(tmp_path, launch, first):
    source = f"""
    __global__ void K(float *out, float *x, float *weight, int rows, int d) {{blockIdx;}}
    int main() {{ int m = 8, n = 16; {launch}(0, 0, 0, m, n); }}
    """
    calls = guesses(tmp_path, source.replace("K", "rms_norm")).calls
    launches = [split_call(call).sizes for call in calls]
    assert launches[0] == first
    assert "<<<rows, 32>>>" not in launches  # One warp would hide a missing reduction.


def test_a_kernel_that_takes_no_count_of_rows_has_a_block_for_each(tmp_path):
    source = """
    __global__ void rms_norm(float *out, float *x, float *weight, int n) {
        int row = blockIdx.x;
        x += row * n;
    }
    int main() { const int batch = 8; rms_norm<<<batch, 128>>>(0, 0, 0, 768); }
    """
    assert (
        spell(target(tmp_path, source).bindings[0]) == "rms_norm<<<rows, 128>>>(out, x, weight, d)"
    )


@pytest.mark.parametrize(
    ("parameters", "arguments", "call"),
    [
        ("F dx, F dgamma, F dbeta, F dy", "dx, dgamma, dbeta, dy", "x, gamma, beta, out"),
        ("F d_out, F x, F g, F b", "x, g, b, d_out", "out, x, gamma, beta"),
        ("F P, F gamma, F beta, F Q", "Q, gamma, beta, P", "out, gamma, beta, x"),
    ],
    ids=["device-pointers", "one-device-pointer", "by-what-is-written"],
)
def test_a_launchers_parameters_are_read_by_its_kernel(tmp_path, parameters, arguments, call):
    source = f"""
    #define F float *
    __device__ void store(float &place, float value) {{ place = value; }}
    __global__ void kernel(F a, F b, F c, F e, int n, int m) {{
        float *from = a + blockIdx.x * m, *to = e + blockIdx.x * m;
        store(to[0], from[0] / (float)m * b[0] + c[0]);
    }}
    void launch_layernorm({parameters}, int N, int H, const char *op_name) {{
        kernel<<<N, 32>>>({arguments}, N, H);
    }}
    """
    (binding,) = target(tmp_path, source).bindings
    assert (spell(binding), binding.guesses) == (f"launch_layernorm({call}, rows, d)", ())


def test_a_kernel_that_is_too_slow_at_the_widest_case_is_foreseen():
    def trial(width):
        return SimpleNamespace(
            width=width, x=SimpleNamespace(size=width), case=SimpleNamespace(id="")
        )

    quadratic, linear = Pace(), Pace()
    quadratic.note(trial(16384), 1, 2.0)
    linear.note(trial(16384), 1, 0.01)
    assert quadratic.too_wide_to_emulate(trial(131072), 30).passes_with == {"max_width": 16384}
    assert not quadratic.too_wide_to_emulate(trial(18432), 30)
    assert not linear.too_wide_to_emulate(trial(131072), 30)


def test_the_steps_of_a_norm_are_not_called_as_ports(tmp_path):
    source = """
    __global__ void layernorm_sums(float *x, float *out, int d) { out[0] += x[0]; }
    __global__ void layernorm_stats(float *x, float *rstd, int d) { rstd[0] = rsqrtf(x[0]); }
    __global__ void layernorm_apply(float *x, float *y, float *var, int d) { *y = *x / sqrt(*var); }
    """
    report = normcheck.check(write(tmp_path, "port.cu", source))
    (entry,) = report.candidates
    assert (entry.error.stage, entry.passing_command) == ("bind", None)
    assert "<<<" not in str(report)


def test_a_kernel_that_forgets_its_root_is_not_taken_for_a_step(tmp_path):
    source = """
    __global__ void rmsnorm_sums(float *x, float *out, int d) { out[0] += x[0]; }
    __global__ void rmsnorm_naive(float *out, float *x, float *weight, int d, float eps) {
        out[0] = weight[0] * x[0] / (x[0] * x[0] / d + eps);
    }
    """
    report = normcheck.check(write(tmp_path, "port.cu", source), select=["example"])
    assert [entry.function for entry in report.candidates] == ["rmsnorm_naive"], str(report)


def test_launches_are_tried_by_what_the_kernels_helpers_need(tmp_path):
    source = """
    __device__ float total(const float *x, int d) {
        extern __shared__ float partial[];
        using Reduce = cub::BlockReduce<float, 128>;
        return blockIdx.x;
    }
    __global__ void rms_norm(float *out, const float *x, const float *weight, int d) {total(x, d);}
    """
    assert guesses(tmp_path, source).calls[0] == "rms_norm<<<rows, 128, 32768>>>(out, x, weight, d)"


def test_a_width_that_is_a_template_argument_is_taken_from_the_first_launch(tmp_path):
    source = """
    template <class T, int n> __global__ void rms_norm(T *out, const T *x, const T *weight) {
        using Reduce = cub::BlockReduce<float, n>;
        out[blockIdx.x] = x[0] / (float)n;
    }
    void enqueue(int blocks, int threads) {
        if (threads == 60) (rms_norm<float, 60>)<<<blocks, threads>>>(0, 0, 0);
        else (rms_norm<float, 180>)<<<blocks, threads>>>(0, 0, 0);
    }
    """
    error = guesses(tmp_path, source)
    assert error.calls[0] == "rms_norm<float, 60><<<rows, 60>>>(out, x, weight)"
    assert error.changes == {"max_width": 60, "width_multiple": 60}


def test_one_command_declares_a_scalar_gain_and_the_launch(tmp_path):
    kernel = "__global__ void rms_norm(float *x, float *y, float g, int d) {blockIdx; threadIdx;}"
    error = guesses(tmp_path, kernel)
    assert error.changes == {"variant": ("no-gamma",)}
    assert error.calls[0] == "rms_norm<<<rows, d>>>(x, out, 1.0, d)"


def test_only_a_launch_that_fits_is_offered():
    report = normcheck.check(PORTS / "kernels.cu", select=[*FEW, "epsilon"])
    one_warp, faulty, unfit = report.candidates
    assert {entry.verdict for entry in report.candidates} == {"error"}
    assert "--call 'rms_norm_v1<<<rows, 32>>>(out, x, weight, d, eps" in one_warp.passing_command
    assert not faulty.passing_command
    assert "--call 'rms_norm_v2<<<rows, 256>>>(" in faulty.error.message
    assert not unfit.passing_command
    assert "It passes with none of <<<rows, 64>>>. With <<<rows, 64>>>: an" in said(unfit)
    assert "--call 'rms_norm_v3<<<BLOCKS, THREADS>>>(" in unfit.error.message
