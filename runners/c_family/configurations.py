"""The flags that a file's code asks for, and the fallbacks that it has for doing without them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from normcheck.toolkit.runner import Caveat, Configuration, Source

from .. import syntax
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


class Branches:
    """Finds a file's builds. A branch may include headers of its own, with further branches."""

    def __init__(
        self, source: Source, toolchain: Toolchain, read: Callable[[Sequence[str]], Unit]
    ) -> None:
        """`read` preprocesses the file with the given flags."""
        self._source, self._toolchain, self._read = source, toolchain, read
        self._readings: dict[tuple[str, ...], tuple[Configuration, Unit]] = {}
        own = source.content.decode("latin-1")
        self._add(next(_choices(own, own, toolchain)))

    def first_of_several(self) -> tuple[Configuration, Unit] | None:
        """The first reading of the file, unless that is the only one to be made."""
        flags, (needed, unit) = next(iter(self._readings.items()))
        is_only = self._known_choices() == [flags]
        return None if is_only else (Configuration((*needed.flags, *flags)), unit)

    def configurations(self) -> Iterator[Configuration]:
        """The ways to build it: its fullest, then each fallback that has code of its own."""
        choices = self._known_choices()
        while unread := [each for each in choices if each not in self._readings]:
            self._add(unread[0])
            choices = self._known_choices()
        fullest, *fallbacks = choices
        yield self._configuration(fullest, fullest)
        if not fallbacks:
            return
        # Only the file itself is preprocessed, so the fallbacks of the others are all taken as new.
        linked = self._linked_text()
        others_branch = len(list(_choices(linked, linked, self._toolchain))) > 1
        seen = _code(self._readings[fullest][1])
        for flags in fallbacks:
            unit = self._readings[flags][1]
            # With no lines, the preprocessor refused it, as at an #error.
            code = _code(unit) if unit.lines else set()
            if code - seen or (code and others_branch):
                seen |= code
                yield self._configuration(flags, fullest)

    def _add(self, flags: tuple[str, ...]) -> None:
        """Read the file with these flags, and with those that its headers then need."""
        toolchain = self._toolchain
        needed, unit = with_its_headers(
            self._source, toolchain, lambda more: self._read((*more, *flags))
        )
        found = libraries.flags_for(unit.missing, toolchain.system_folders, toolchain.context)
        for more, phrase in found:
            caveats = (*needed.caveats, Caveat(f"built with {phrase}"))
            needed = Configuration((*needed.flags, *more), caveats)
        self._readings[flags] = needed, unit

    def _known_choices(self) -> list[tuple[str, ...]]:
        texts = (path.read_text("latin-1") for path in self._headers())
        written = "\n".join((self._source.content.decode("latin-1"), *texts, self._linked_text()))
        expanded = (syntax.text(unit.root) for _, unit in self._readings.values())
        return list(_choices(written, "\n".join((written, *expanded)), self._toolchain))

    def _headers(self) -> set[Path]:
        return {path for _, unit in self._readings.values() for path in unit.own_headers()}

    def _linked_text(self) -> str:
        """The sources that may be linked with the file."""
        toolchain = self._toolchain
        siblings = includes.sibling_places(self._source.path, self._headers(), toolchain.dialect)
        linked = (path for path in {*siblings, *toolchain.flags.sources} if path.is_file())
        return "\n".join(path.read_text("latin-1") for path in linked)

    def _configuration(self, flags: tuple[str, ...], fullest: tuple[str, ...]) -> Configuration:
        needed = self._readings[flags][0]
        lacking = " and without -fopenmp" * ("-fopenmp" in fullest and "-fopenmp" not in flags)
        said = f"built with {' '.join(flags)}{lacking}" if flags else "built without -fopenmp"
        caveats = (*needed.caveats, Caveat(said)) if fullest else needed.caveats
        return Configuration((*needed.flags, *flags), caveats)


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
