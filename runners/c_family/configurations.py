"""The flags that a file's code asks for, and the fallbacks that it has for doing without them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from normcheck.toolkit.runner import Caveat, Configuration, Source

from . import database, includes, libraries, prebuilt
from .parts import parts_in, tested_macros
from .project import Project
from .toolchain import Toolchain
from .unit import Unit

_NATIVE = "-march=native"
_X86 = ("x86_64", "amd64")
_OPENMP = re.compile(r'#\s*pragma\s+omp\b|_Pragma\s*\(\s*"omp|<omp\.h>')
_INTRINSICS = re.compile(r'#\s*include\s*[<"]\w*intrin\.h')
_SSE_HEADERS = ("mm_malloc.h", *(f"{level}mmintrin.h" for level in "xeptsn"))
"""The compiler's own headers for SSE to SSE4.2."""
_CALLED = re.compile(r"\b(_[a-z]\w+)\s*\(")
# The extensions of x86 that -march=native adds, by the steps in which processors gained them.
_GENERATIONS = (
    re.compile(r"__(AVX512(?:F|BW|DQ|VL|BF16|FP16|VNNI))__"),
    re.compile(r"__(AVX2|FMA|F16C)__"),
    re.compile(r"__(AVX)__"),
    re.compile(r"__(SSE3|SSSE3|SSE4_1|SSE4_2)__"),
)


def configurations_of(
    source: Source, toolchain: Toolchain, read: Callable[[Sequence[str]], Unit]
) -> Iterator[Configuration]:
    """The ways to build a file: its fullest, then each fallback that has code of its own.

    `read` preprocesses the file with the given flags.
    """
    # If this guess at the fullest flags is right, the file is preprocessed only once.
    likely = includes.likely_headers(source.path, source.content)
    guessed = "\n".join(_texts(source, likely, toolchain))
    fullest = next(_choices(guessed, guessed, toolchain))
    recorded, unit = with_its_headers(source, toolchain, lambda flags: read((*flags, *fullest)))
    for more, phrase in libraries.flags_for(
        unit.missing, toolchain.system_folders, toolchain.context
    ):
        caveats = (*recorded.caveats, Caveat(f"built with {phrase}"))
        recorded = Configuration((*recorded.flags, *more), caveats)
    own, others = _texts(source, unit.own_headers(), toolchain)
    everything = "\n".join((own, others, (unit.root.text or b"").decode("latin-1")))
    first, *fallbacks = _choices(f"{own}\n{others}", everything, toolchain)
    # Only the file itself is preprocessed, so the fallbacks of the others are all taken as new.
    others_branch = len(list(_choices(others, others, toolchain))) > 1

    def configuration(flags: Sequence[str]) -> Configuration:
        lacking = " and without -fopenmp" * ("-fopenmp" in first and "-fopenmp" not in flags)
        said = f"built with {' '.join(flags)}{lacking}" if flags else "built without -fopenmp"
        caveats = (*recorded.caveats, Caveat(said)) if first else recorded.caveats
        return Configuration((*recorded.flags, *flags), caveats)

    yield configuration(first)
    seen = _code(read(configuration(first).flags)) if fallbacks else set()
    for fallback in map(configuration, fallbacks):
        unit = read(fallback.flags)
        # With no lines, the preprocessor refused it, as at an #error.
        code = _code(unit) if unit.lines else set()
        if code - seen or (code and others_branch):
            seen |= code
            yield fallback


def _texts(source: Source, headers: Sequence[Path], toolchain: Toolchain) -> tuple[str, str]:
    """The text of the file with its headers, and that of the sources that may be linked with it."""
    own = source.content.decode("latin-1") + "".join(path.read_text("latin-1") for path in headers)
    siblings = includes.sibling_places(source.path, headers, toolchain.dialect)
    linked = (path for path in {*siblings, *toolchain.flags.sources} if path.is_file())
    return own, "\n".join(path.read_text("latin-1") for path in linked)


def with_its_headers(
    source: Source, toolchain: Toolchain, read: Callable[[Sequence[str]], Unit]
) -> tuple[Configuration, Unit]:
    """The flags that the project records, and its folders that have a header which is missing."""
    here = toolchain.context.folder
    found = database.recorded_configuration(source.path, here)
    while folders := _folders_of_missing_headers(source, unit := read(found.flags), found.flags):
        said = " ".join(f"-I{os.path.relpath(folder, here)}" for folder in folders)
        flags = (*found.flags, *(word for each in folders for word in ("-idirafter", each)))
        found = Configuration(flags, (*found.caveats, Caveat(f"built with {said}", True)))
    return found, unit


def _folders_of_missing_headers(source: Source, unit: Unit, known: Sequence[str]) -> list[str]:
    """The project's folders that have a missing header, where there is no doubt which is meant."""
    project = Project(source.path) if unit.missing else None
    homes = (project and project.nearest(project.homes_of(name)) for name in unit.missing)
    return sorted({str(home) for home in homes if home} - set(known))


def _choices(own: str, everything: str, toolchain: Toolchain) -> Iterator[tuple[str, ...]]:
    """The sets of CPU and OpenMP flags to try, the fullest first, unless the user's settle it."""
    given, tested = toolchain.flags.compiling, tested_macros(own)
    steps = [sorted(pattern.findall(" ".join(tested))) for pattern in _GENERATIONS]
    native: tuple[str, ...] = ()
    is_open = os.uname().machine in _X86 and not any(flag.startswith("-march=") for flag in given)
    if is_open and (any(steps) or _INTRINSICS.search(everything)):
        # With AVX the compiler folds an aligned load into an instruction that takes any address.
        # That would hide a crash which the user's own build of SSE code has.
        is_sse = not any(steps) and _is_sse_only(everything, toolchain)
        native = ("-msse4.2",) if is_sse else (_NATIVE,)
    openmp: tuple[str, ...] = ()
    uses_openmp = "_OPENMP" in tested or _OPENMP.search(everything)
    if uses_openmp and not any(re.match("-f(no-)?openmp(=|$)", flag) for flag in given):
        # Without its library, the pragmas are still compiled. The link shows if any is reached.
        openmp = ("-fopenmp",) if prebuilt.has_openmp(toolchain) else ("-Xpreprocessor", "-fopenmp")
    yield (*native, *openmp)
    if openmp and "_OPENMP" in tested:
        yield native
    for step in filter(None, steps) if native else ():
        native += tuple(f"-mno-{name.lower().replace('_', '.')}" for name in step)
        yield (*native, *openmp)


def _is_sse_only(text: str, toolchain: Toolchain) -> bool:
    """Whether the code calls intrinsics, all of which the compiler's SSE headers define."""
    paths = (folder / name for folder in toolchain.system_folders for name in _SSE_HEADERS)
    headers = "".join(path.read_text("latin-1") for path in paths if path.is_file())
    called = set(_CALLED.findall(text))
    return bool(called) and called <= set(_CALLED.findall(headers))


def _code(unit: Unit) -> set[bytes | None]:
    return {part.node.text for part in parts_in(unit.root) if part.names != ["main"]}
