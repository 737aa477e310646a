"""One port's compile: the versions of its text to try, its siblings, and what went wrong."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from normcheck.common.errors import BuildError
from normcheck.toolkit.context import BuildContext

from .. import syntax
from .compiler import Compilers, Problem
from .declarations import File
from .flags import Flags, joined
from .jdk import Jdk

VECTOR_MODULE = "jdk.incubator.vector"
CLASSES = "classes"
USES_VECTORS = "uses-vectors"
"""A file that the build leaves if the JVM must load the incubating vector module."""

_FIRST_WITH_VECTORS = 16
_MOST_PROBLEMS = 10
_LONGEST_QUOTE = 200


class Build:
    def __init__(
        self, file: File, name: str, jdk: Jdk, kit: Path, flags: Flags, context: BuildContext
    ) -> None:
        self._file, self._name, self._jdk, self._kit = file, name, jdk, kit
        self._flags, self._context = flags, context
        self._sources: set[Path] = set()

    def run(self, texts: list[bytes], compilers: Compilers, folder: Path) -> list[Path]:
        """Compile the first of the texts that compiles. Returns what else that depends on."""
        failures = []
        arguments = self._arguments(folder / CLASSES)
        for text in texts:
            problems = self._attempt(text, arguments, compilers, folder)
            if problems and not (folder / USES_VECTORS).exists() and self._wants_vectors(text):
                problems = self._attempt(text, arguments, compilers, folder)
            if not problems:
                return list(self._dependencies())
            failures.append(problems)
        raise BuildError(self._explain(failures))

    def _attempt(
        self, text: bytes, arguments: list[str], compilers: Compilers, folder: Path
    ) -> list[Problem]:
        shutil.rmtree(folder / CLASSES, ignore_errors=True)
        (folder / CLASSES).mkdir()
        if self._wants_vectors(text):
            (folder / USES_VECTORS).touch()
            arguments = [f"--add-modules={VECTOR_MODULE}", *arguments]
        name = f"{self._file.stem}.java"
        compiled = compilers.compile(self._jdk, self._kit, name, text, arguments, self._context)
        self._sources.update(path.resolve() for path in compiled.sources)
        return compiled.problems

    def _wants_vectors(self, text: bytes) -> bool:
        """Whether the port or a sibling that was met so far names the module's package."""
        texts = (text, *(path.read_bytes() for path in self._sources if path.is_file()))
        named = any(VECTOR_MODULE.encode() in one for one in texts)
        return named and self._jdk.feature >= _FIRST_WITH_VECTORS

    def _arguments(self, output: Path) -> list[str]:
        flags = self._flags
        folders = [path for path in flags.classes if path.is_dir()]
        # Annotation processors come only with flags or a class path, and looking for them is slow.
        arguments = [] if flags.classes or self._context.options.flags else ["-proc:none"]
        arguments += ["-XDstringConcat=inline", "-Xprefer:source", *flags.compiler]
        if flags.modules:
            arguments += ["--module-path", joined(flags.modules)]
        if flags.processors:
            arguments += ["--processor-path", joined(flags.processors)]
        arguments += ["--source-path", joined([self._source_root(), *(flags.sources or folders)])]
        return [*arguments, "--class-path", joined([output, *flags.classes]), "-d", str(output)]

    def _source_root(self) -> Path:
        """A folder of links, in which the port's own folder stands where its package says.

        The real root may hold a module-info.java, which would make javac build a module.
        """
        file, root = self._file, self._context.scratch / "sources"
        real = file.source_root or file.folder
        inside = root if file.source_root else root.joinpath(*file.package)
        inside.parent.mkdir(parents=True, exist_ok=True)
        if not (real / "module-info.java").exists():
            inside.symlink_to(real)
            return root
        inside.mkdir()
        for path in real.iterdir():
            if path.name != "module-info.java":
                (inside / path.name).symlink_to(path)
        return root

    def _dependencies(self) -> Iterator[Path]:
        """A new file in a package hides any class of its name that was imported on demand."""
        names = syntax.mentions(self._file.top.node) - self._file.types.keys()
        yield from (self._file.path_of(name) for name in names if name[:1].isupper())
        yield from self._sources
        yield from {path.parent for path in self._sources}
        yield from self._flags.dependencies()

    def _explain(self, failures: list[list[Problem]]) -> str:
        """The errors of the whole file that stand in the way, so those of every version."""
        whole = failures[-1]
        problems = [one for one in whole if all(one in failure for failure in failures)]
        problems = problems or [one for one in whole if one in failures[0]] or failures[0]
        lines = [line for one in problems[:_MOST_PROBLEMS] for line in self._lines(one)]
        if len(problems) > _MOST_PROBLEMS:
            lines.append(f"and {len(problems) - _MOST_PROBLEMS} more errors")
        if any(one.message.startswith("package ") for one in problems):
            lines.append("If it needs a library, add --flags='-cp LIBRARY.jar'.")
        return "\n".join(("it does not compile:", *lines))

    def _lines(self, problem: Problem) -> Iterator[str]:
        if not problem.line:
            yield problem.message
            return
        name = (self._context.folder / problem.path).resolve() if problem.path else self._name
        yield f"{name}:{problem.line}: error: {problem.message}"
        if not problem.path:
            for line in self._file.content.splitlines()[problem.line - 1 : problem.line]:
                yield "    " + line.decode(errors="replace").strip()[:_LONGEST_QUOTE]
