"""One port's compile: its file, the siblings that javac reads, and what went wrong."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from normcheck.common.errors import BuildError
from normcheck.toolkit.context import BuildContext

from .. import pruner, syntax
from .compiler import Compilers, Problem
from .declarations import File
from .flags import Flags, joined
from .jdk import Jdk
from .parts import blank, declarations
from .reach import Reach

VECTOR_MODULE = "jdk.incubator.vector"
CLASSES = "classes"

_FACTS = "facts.json"
_FIRST_WITH_VECTORS = 16
_MOST_PROBLEMS = 10
_LONGEST_QUOTE = 200
# Names in a class file. \x08 is the length of the one that follows it.
_THREADS = re.compile(
    rb"java/lang/Thread(?!Local)|java/util/concurrent/(Executor|ForkJoin|Completable|ThreadPool)"
    rb"|java/util/concurrent/(Recursive|Structured)|\x08parallel|parallel(Stream|SetAll|Prefix)"
)


class Facts(NamedTuple):
    """What a build found out. It is kept beside the classes."""

    uses_vectors: bool
    starts_threads: bool
    siblings: list[str]


def stored_facts(folder: Path) -> Facts:
    return Facts(*json.loads((folder / _FACTS).read_bytes()))


class Build:
    """One port's build. Files are keyed by the names that messages show."""

    def __init__(
        self, reach: Reach, name: str, jdk: Jdk, kit: Path, flags: Flags, context: BuildContext
    ) -> None:
        self._reach, self._file, self._name = reach, reach.file, name
        self._jdk, self._kit, self._flags, self._context = jdk, kit, flags, context
        self._root = self._file.source_root or self._file.folder
        self._links = context.scratch / f"sources-{os.urandom(4).hex()}"
        self._link = self._links.joinpath(*(() if self._file.source_root else self._file.package))
        self._contents = {name: self._file.content}
        self._files_with_errors: list[File] = []
        self._read: set[Path] = set()
        self._uses_vectors = False

    def run(self, compilers: Compilers, folder: Path) -> list[Path]:
        """Compile into `folder`. Returns the other files that the classes depend on."""
        self._link_sources()

        def compile_texts(texts: Mapping[str, bytes]) -> Sequence[Problem]:
            self._uses_vectors = self._names_vectors()
            problems = self._compile(texts, compilers, folder / CLASSES)
            learnt_of_vectors = problems and self._names_vectors() != self._uses_vectors
            return compile_texts(texts) if learnt_of_vectors else problems

        try:
            caveats = pruner.prune(self._contents, self._declarations, compile_texts, blank).caveats
        except pruner.CannotPrune as failure:
            raise BuildError(self._explain(failure.problems)) from None
        pruner.store_caveats(folder, caveats)
        threads = any(_THREADS.search(path.read_bytes()) for path in folder.rglob("*.class"))
        facts = Facts(self._uses_vectors, threads, list(map(str, self._siblings())))
        (folder / _FACTS).write_text(json.dumps(facts))
        return list(self._dependencies())

    def _compile(
        self, texts: Mapping[str, bytes], compilers: Compilers, output: Path
    ) -> list[Problem]:
        # The folder itself stays, as a harness that is starting would take it for a missing jar.
        output.mkdir(exist_ok=True)
        for stale in list(filter(Path.is_file, output.rglob("*"))):
            stale.unlink()
        port = f"{self._file.stem}.java"
        units = {port if name == self._name else name: text for name, text in texts.items()}
        arguments = self._arguments(output)
        compiled = compilers.compile(self._jdk, self._kit, units, arguments, self._context)
        self._read.update(map(self._real, compiled.read))
        problems = []
        for problem in compiled.problems:
            if problem.file == port:
                problem = problem._replace(file=self._name)
            elif problem.file and (path := self._real(problem.file)) in self._read:
                problem = problem._replace(file=str(path))
                self._contents.setdefault(str(path), path.read_bytes())
            problems.append(problem)
        return problems

    def _declarations(self, name: str) -> Iterator[pruner.Declaration]:
        reach = self._reach
        if name != self._name:
            sibling = File(Path(name), self._contents[name])
            reach = Reach(sibling, [sibling.top], reach.keys).with_initialisers()
        self._files_with_errors.append(reach.file)
        # Where the parser stumbled, the ranges of declarations cannot be trusted.
        return declarations(reach) if reach.file.well_formed and self._reach.members else iter(())

    def _siblings(self) -> list[Path]:
        return sorted(path for path in self._read if path.suffix == ".java")

    def _names_vectors(self) -> bool:
        """Whether the port, or a sibling met so far, uses the Vector API's package."""
        texts = (self._file.content, *map(Path.read_bytes, self._siblings()))
        named = any(VECTOR_MODULE.encode() in text for text in texts)
        return named and self._jdk.feature >= _FIRST_WITH_VECTORS

    def _arguments(self, output: Path) -> list[str]:
        flags = self._flags
        folders = [path for path in flags.classes if path.is_dir()]
        # Annotation processors come only with flags or a class path, and looking for them is slow.
        arguments = [] if flags.classes or self._context.options.flags else ["-proc:none"]
        arguments += ["-XDstringConcat=inline", "-Xprefer:source"]
        arguments += ["-XDshould-stop.ifError=FLOW", "-Xmaxerrs", "10000", *flags.compiler]
        if self._uses_vectors:
            arguments.append(f"--add-modules={VECTOR_MODULE}")
        if flags.modules:
            arguments += ["--module-path", joined(flags.modules)]
        if flags.processors:
            arguments += ["--processor-path", joined(flags.processors)]
        arguments += ["--source-path", joined([self._links, *(flags.sources or folders)])]
        return [*arguments, "--class-path", joined([output, *flags.class_path]), "-d", str(output)]

    def _link_sources(self) -> None:
        """Make a folder of links, in which the port's own folder stands where its package says.

        The real root may hold a module-info.java, which would make javac build a module.
        """
        self._link.parent.mkdir(parents=True, exist_ok=True)
        if not (self._root / "module-info.java").exists():
            self._link.symlink_to(self._root)
            return
        self._link.mkdir()
        for path in self._root.iterdir():
            if path.name != "module-info.java":
                (self._link / path.name).symlink_to(path)

    def _real(self, name: str) -> Path:
        """The user's path of a file that javac names. The user's links stay, as they may change."""
        path = self._context.folder / name
        is_linked = path.is_relative_to(self._link)
        return self._root / path.relative_to(self._link) if is_linked else path

    def _dependencies(self) -> Iterator[Path]:
        """The paths that affect the build, including those where a new class could appear."""
        names = syntax.mentions(self._file.top.node) - self._file.types.keys()
        yield from (self._file.path_of(name) for name in names if name[:1].isupper())
        yield from self._read
        yield from {path.parent for path in self._siblings()}
        yield from self._flags.dependencies()
        for file in self._files_with_errors:
            for node in syntax.descendants(file.top.node):
                if node.type in ("scoped_identifier", "scoped_type_identifier", "field_access"):
                    parts = syntax.text(node).split(".")
                    if all(map(str.isidentifier, parts)):
                        yield from (self._root.joinpath(*place) for place in (parts, parts[:-1]))

    def _explain(self, problems: Sequence[Problem]) -> str:
        problems = list({problem._replace(column=0): None for problem in problems})
        lines = [line for problem in problems[:_MOST_PROBLEMS] for line in self._lines(problem)]
        if len(problems) > _MOST_PROBLEMS:
            lines.append(f"and {len(problems) - _MOST_PROBLEMS} more errors")
        if any(
            problem.message.startswith(("package ", "cannot find symbol")) for problem in problems
        ):
            lines.append("If it needs a library, add --flags='-cp LIBRARY.jar'.")
        return "\n".join(("it does not compile:", *lines))

    def _lines(self, problem: Problem) -> Iterator[str]:
        if not problem.file or not problem.line:
            yield problem.message
            return
        yield f"{problem.file}:{problem.line}: error: {problem.message}"
        lines = self._contents.get(problem.file, b"").splitlines()
        for line in lines[problem.line - 1 : problem.line]:
            yield "    " + line.decode(errors="replace").strip()[:_LONGEST_QUOTE]
