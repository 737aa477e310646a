"""A header that is not found is taken as empty, unless it may decide what is checked."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator

from normcheck.common.errors import BuildError
from normcheck.toolkit.runner import Source

from .. import pruner, syntax
from .parts import Part, tested_macros
from .toolchain import Toolchain
from .unit import Unit

OPENMP_CURE = (
    "The compiler has no OpenMP library. Install it (on Debian: apt install libomp-dev), set CC"
    " and CXX to GCC, or check the port as a serial program with --flags=-fno-openmp."
)
# Each begins the names of a library's headers, and of the macros that they define.
_LIBRARIES = ("cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "gtest", "nccl", "nvml")
_PACKAGES = {
    "absl": "libabsl-dev",
    "armadillo": "libarmadillo-dev",
    "boost": "libboost-dev",
    "cblas.h": "libopenblas-dev",
    "Eigen": "libeigen3-dev",
    "fmt": "libfmt-dev",
    "glog": "libgoogle-glog-dev",
    "nlohmann": "nlohmann-json3-dev",
    "spdlog": "libspdlog-dev",
    "xtensor": "libxtensor-dev",
}
"""The Debian package for a header, by the first part of its path."""
_BUILD_FOLDERS = ("*", "*/*", "*/*/*")
_STANDARD_HEADERS = {
    r"'std::\w+' is defined in header": "bits/stdc++.h",
    r"'(?:sqrt|pow|fabs)f?' (?:was not declared|is not a member of 'std')": "cmath",
    r'identifier "printf" is undefined': "cstdio",
    r'identifier "assert" is undefined': "cassert",
    r'identifier "u?int\d+_t" is undefined': "cstdint",
}
_CUDA_MARK = r"error: (?:unknown type name )?'__(?:global|device|host)__'"


def refuse_open_conditions(
    needed: Iterable[Part], unit: Unit, source: Source, toolchain: Toolchain
) -> None:
    """Raise if the checked code tests an undefined macro, which a missing header may define."""
    tested: set[str] = set()
    settled = set(toolchain.flags.macros)
    for part in needed:
        tested |= part.conditions | tested_macros(syntax.text(part.node))
        # `#ifndef X` and `#define X 1` give only a default. Without the 1, they guard a header.
        is_default = part.node.child_by_field_name("value") and part.conditions & {*part.names}
        settled.update(part.names if part.is_macro and not is_default else ())
    undecided = sorted(name for name in tested - settled if not name.startswith("_"))
    if all(header.lower().startswith(_LIBRARIES) for header in unit.missing):
        undecided = [name for name in undecided if name.lower().startswith(_LIBRARIES)]
    if undecided:
        raise BuildError(
            f"it tests {pruner.listed(undecided)}, which a header that is not found may define."
            f"{cure(unit, source, toolchain)}\nIf the header leaves that undefined, say so with "
            f"--flags={shlex.quote(' '.join(f'-U{name}' for name in undecided))}."
        )


def cure(unit: Unit, source: Source, toolchain: Toolchain) -> str:
    """A further line for a message, if any header is missing."""
    if not unit.missing:
        return ""
    flags = " ".join(dict.fromkeys(_likely_options(unit, source, toolchain))) or "-IFOLDER"
    advice = f"Give the folder to look in with --flags={shlex.quote(flags)}."
    tops = (header.partition("/")[0] for header in unit.missing)
    if packages := " ".join(sorted({_PACKAGES[top] for top in tops if top in _PACKAGES})):
        advice += f" Or install what is missing (on Debian: apt install {packages})."
    if unit.missing == ("omp.h",):
        advice = OPENMP_CURE
    if any(header.startswith("torch/") for header in unit.missing):
        advice += " Or give --python an interpreter that has torch."
    return f"\nNot found: {', '.join(unit.missing)}. {advice}"


def left_to_a_build(said: str) -> tuple[str, tuple[str, ...]] | None:
    """What the file expects a build to supply, going by what the compiler `said`; and the flags."""
    if re.search(_CUDA_MARK, said):
        return "CUDA's keywords", ("-D__global__=", "-D__device__=", "-D__host__=")
    headers = (header for sign, header in _STANDARD_HEADERS.items() if re.search(sign, said))
    return next((("the standard header", ("-include", header)) for header in headers), None)


def _likely_options(unit: Unit, source: Source, toolchain: Toolchain) -> Iterator[str]:
    """A build often leaves its generated headers a few folders down."""
    for name in unit.missing:
        folders = (path for pattern in _BUILD_FOLDERS for path in source.path.parent.glob(pattern))
        if found := next((path for path in folders if os.path.isfile(path / name)), None):
            yield shlex.quote(f"-I{os.path.relpath(found, toolchain.context.folder)}")
