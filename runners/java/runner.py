"""Compiles a Java port as it is, and calls it from a harness that uses reflection."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Caveat, Configuration, NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline
from normcheck.toolkit.workspace import Workspace

from ..pruner import listed, stored_caveats
from .build import VECTOR_MODULE, Build, stored_facts
from .compiler import Compilers
from .declarations import File
from .flags import Flags, read_flags
from .jdk import OPTION_VARIABLES, build_kit, find_jdk
from .launcher import WITH_VECTORS, Launcher
from .notes import BLANK, Creation, Notes
from .parts import reach_of
from .plan import plan_of
from .shapes import Shapes
from .signatures import Callee, JavaBinding, functions, heirs
from .startup import refuse_initialisers

_WITHOUT_VECTORS = "--limit-modules=java.se,jdk.unsupported"
_LOOKS_FOR_VECTORS = re.compile(rb'(findModule|forName)\(\s*"jdk\.incubator\.vector')
_PLATFORM_PACKAGES = ("java", "javax", "jdk")


class JavaRunner(Runner[Notes, Creation, Callee]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._compilers = Compilers()

    def configurations(self, source: Source, context: BuildContext) -> Sequence[Configuration]:
        """Two configurations if the file has a fallback for a JVM without the vector module."""
        if not _LOOKS_FOR_VECTORS.search(source.content) or _user_adds_vectors(context):
            return [Configuration()]
        without = Caveat(f"run without the module {VECTOR_MODULE}")
        return [Configuration(), Configuration((f"-J{_WITHOUT_VECTORS}",), (without,))]

    def outline(
        self, source: Source, context: BuildContext, wanted: NameFilter
    ) -> Outline[Notes, Creation, Callee]:
        file = File(source.path, source.content)
        found = functions(file, Shapes(context.options.max_source), wanted)
        return Outline(tuple(found), file.well_formed, tuple(heirs(file)))

    def build(
        self,
        source: Source,
        bindings: Sequence[JavaBinding],
        context: BuildContext,
    ) -> Program:
        file = (
            bindings[0].function.native.method.file
            if bindings
            else File(source.path, source.content)
        )
        jdk, flags = find_jdk(context), read_flags(context, file.source_root)
        reach = reach_of(file, bindings)
        inherited = [context.environment.get(name, "") for name in OPTION_VARIABLES]
        kit = build_kit(jdk, context)
        key: list[str | bytes] = ["java", kit.name, str(source.path.resolve()), source.content]
        key += (source.name, str(context.folder), repr(flags), *inherited)
        key.append(str(sorted(member.node.start_byte for member in reach.members)))
        plans = [plan_of(binding, source.name) for binding in bindings]
        launcher = Launcher(jdk, kit, flags, plans, context)

        def compile_into(folder: Path) -> list[Path]:
            def meanwhile() -> None:
                context.idle_work()
                launcher.start_early(folder)

            compiling = context._replace(idle_work=meanwhile)
            build = Build(reach, source.name, jdk, kit, flags, compiling)
            return build.run(self._compilers, folder)

        built = self.workspace.cache.entry(key, compile_into)
        facts = stored_facts(built)
        if not context.may_run_startup_code:
            siblings = (
                (name, File(Path(name), Path(name).read_bytes())) for name in facts.siblings
            )
            refuse_initialisers([(source.name, file), *siblings])
        caveats = [*_project_caveats(file, flags), *stored_caveats(built)]
        caveats += dict.fromkeys(_blank_objects(bindings))
        loads_vectors = facts.uses_vectors and _WITHOUT_VECTORS not in flags.jvm
        if loads_vectors and not _user_adds_vectors(context):
            caveats.append(Caveat(f"built and run with {WITH_VECTORS}"))
        return launcher.program(built, loads_vectors)._replace(
            caveats=tuple(caveats), starts_threads=facts.starts_threads
        )

    def close(self) -> None:
        self._compilers.close()


def _user_adds_vectors(context: BuildContext) -> bool:
    return any(VECTOR_MODULE in word for word in context.options.flags)


def _project_caveats(file: File, flags: Flags) -> Iterator[Caveat]:
    if flags.project:
        names = (
            "/".join(path.parts[-3:]) if path.is_dir() else path.name for path in flags.project
        )
        # The classes may be older than their sources, and the build may choose other versions.
        is_guess = any(
            parts[0] not in _PLATFORM_PACKAGES for parts in file.imports.values() if parts
        )
        yield Caveat(f"class path from the project's build: {listed(names)}", is_guess)


def _blank_objects(bindings: Sequence[JavaBinding]) -> Iterator[Caveat]:
    for binding in bindings:
        if binding.instance and binding.instance.constructor.native.name == BLANK:
            name = binding.functions[0].native.declared.name
            yield Caveat(f"made {name} without running a constructor", is_guess=True)


RUNNER = JavaRunner
