"""How the harness's JVM is started for one build of a port."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Program

from .build import CLASSES, VECTOR_MODULE
from .flags import Flags, joined
from .jdk import ENVIRONMENT, OPTION_VARIABLES, QUICK_JIT, Jdk

WITH_VECTORS = f"--add-modules={VECTOR_MODULE}"

_HEAP_OPTIONS = ("-Xmx", "-Xms", "-XX:MaxHeapSize", "-XX:InitialHeapSize")
# These spare generating a class for each reflective call, before and since Java 18.
_PLAIN_REFLECTION = (
    "-Dsun.reflect.inflationThreshold=2147483647",
    "-Djdk.reflect.useNativeAccessorOnly=true",
)


class Launcher:
    def __init__(
        self, jdk: Jdk, kit: Path, flags: Flags, plans: Sequence[bytes], context: BuildContext
    ) -> None:
        self._jdk, self._kit, self._flags, self._context = jdk, kit, flags, context
        # A new folder for each build, as a harness that started early has read its plan already.
        self._plans = Path(tempfile.mkdtemp(dir=context.scratch))
        for index, plan in enumerate(plans):
            (self._plans / str(index)).write_bytes(plan)
        self._may_start_early = bool(plans)

    def program(self, built: Path, loads_vectors: bool) -> Program:
        # Only the optimising compiler turns vector operations into instructions.
        speed = WITH_VECTORS if loads_vectors else QUICK_JIT
        class_path = joined([self._kit, built / CLASSES, *self._flags.class_path])
        java = self._jdk.command(self._context, [speed, "-cp", class_path, *self._options()])
        argv = (*java, "normcheck.harness.Harness", str(self._plans))
        return Program(argv, f"javac {self._jdk.version}", ENVIRONMENT)

    def start_early(self, building: Path) -> None:
        """Start the likeliest JVM while javac still fills that folder. Only the first call does."""
        if self._may_start_early:
            self._may_start_early = False
            command = self.program(building, loads_vectors=False).command(0)
            self._context.start_port_early(command, ENVIRONMENT)

    def _options(self) -> list[str]:
        flags, context = self._flags, self._context
        inherited = " ".join(context.environment.get(name, "") for name in OPTION_VARIABLES)
        has_heap = any(word.startswith(_HEAP_OPTIONS) for word in (*inherited.split(), *flags.jvm))
        return [
            *_PLAIN_REFLECTION,
            # A heap above the limit, so that it is the core that stops a port, and says why.
            f"-Xmx{context.options.max_memory * 3 // 2 + 64}m",
            *([] if has_heap else ["-Xms64m"]),
            "-XX:+ExitOnOutOfMemoryError",
            *(["--module-path", joined(flags.modules)] if flags.modules else []),
            *flags.jvm,
        ]
