"""Compiles a Java port as it is, and calls it from a harness that uses reflection."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline
from normcheck.toolkit.workspace import Workspace

from .build import CLASSES, USES_VECTORS, VECTOR_MODULE, Build
from .compiler import Compilers
from .declarations import File
from .excerpts import versions
from .flags import Flags, joined, read_flags
from .jdk import ENVIRONMENT, OPTION_VARIABLES, QUICK_JIT, build_kit, find_jdk
from .plan import plan_of
from .shapes import Shapes
from .signatures import functions

# These spare generating a class for each reflective call, before and since Java 18.
_PLAIN_REFLECTION = (
    "-Dsun.reflect.inflationThreshold=2147483647",
    "-Djdk.reflect.useNativeAccessorOnly=true",
)


class JavaRunner(Runner):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._compilers = Compilers()

    def outline(self, source: Source, context: BuildContext, wanted: NameFilter) -> Outline:
        file = File(source.path, source.content)
        found = functions(file, Shapes(context.options.max_source), wanted)
        return Outline(tuple(found), file.well_formed)

    def build(self, source: Source, bindings: Sequence[Binding], context: BuildContext) -> Program:
        file = (
            bindings[0].function.native.method.file
            if bindings
            else File(source.path, source.content)
        )
        jdk, flags = find_jdk(context), read_flags(context)
        kit, texts = build_kit(jdk, context), versions(file, bindings)
        key: list[str | bytes] = ["java", kit.name, str(source.path.resolve()), *texts]
        key += (str(context.folder), repr(flags))
        key += (context.environment.get(name, "") for name in OPTION_VARIABLES)
        build = Build(file, source.name, jdk, kit, flags, context)
        built = self.workspace.cache.entry(key, partial(build.run, texts, self._compilers))
        plans = context.scratch / "plans"
        plans.mkdir(exist_ok=True)
        for index, binding in enumerate(bindings):
            (plans / str(index)).write_bytes(plan_of(binding, source.name))
        java = jdk.command(context, _jvm_options(kit, built, flags, context.options.max_memory))
        argv = (*java, "normcheck.harness.Harness", str(plans))
        return Program(argv, f"javac {jdk.version}", ENVIRONMENT)

    def close(self) -> None:
        self._compilers.close()


def _jvm_options(kit: Path, built: Path, flags: Flags, megabytes: int) -> list[str]:
    return [
        # Only the optimising compiler turns vector operations into instructions.
        f"--add-modules={VECTOR_MODULE}" if (built / USES_VECTORS).exists() else QUICK_JIT,
        *_PLAIN_REFLECTION,
        # Room to pass the limit, so that it is the core that stops a port, and says why.
        f"-Xmx{megabytes * 3 // 2 + 64}m",
        "-Xms64m",
        "-XX:+ExitOnOutOfMemoryError",
        *(["--module-path", joined(flags.modules)] if flags.modules else []),
        "-cp",
        joined([kit, built / CLASSES, *flags.classes]),
        *flags.jvm,
    ]


RUNNER = JavaRunner
