"""Takes one file, command or callable from its source to its entries in the report.

Nothing here imports NumPy until a compiler or a port is running, so that the two overlap.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from normcheck.binder.calls import spell
from normcheck.binder.targets import (
    WRAPPER_CURE,
    NoFunction,
    Target,
    find_targets,
    may_be_target,
    mentions_an_op,
)
from normcheck.common.entries import Candidate, Error
from normcheck.common.errors import (
    BindError,
    BuildError,
    CallBuildError,
    NormcheckError,
    ReadError,
    UsageError,
)
from normcheck.common.phrases import suggestion
from normcheck.config.options import Options
from normcheck.execution.port import Port
from normcheck.pipeline.job import Job
from normcheck.process.link import Link
from normcheck.suite.specs import Spec, choose_spec, load_specs
from normcheck.toolkit import plugins
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext, build_context
from normcheck.toolkit.runner import Configuration, Language, Program, Runner, Source
from normcheck.toolkit.signature import Outline
from normcheck.toolkit.workspace import Workspace

if TYPE_CHECKING:
    from normcheck.suite.suites import Suite, Suites


class Checker:
    """What the jobs of one run share. Any thread may use it."""

    def __init__(self, job_count: int = 1) -> None:
        self.workspace = Workspace(job_count)
        self._runners: dict[Language, Runner] = {}
        self._suites: Suites | None = None
        self._specs = functools.cache(load_specs)
        self._lock = threading.RLock()

    def close(self) -> None:
        self.workspace.halt()
        for runner in self._runners.values():
            runner.close()
        self.workspace.close()

    def check(self, job: Job) -> list[Candidate]:
        """Empty only for an optional file that holds no port."""
        options = job.options
        language = None if options.command else plugins.language_of(Path(job.name))
        kind = language.name if language else "command" if options.command else None
        entry = Candidate(
            job.name,
            "error",
            options.op,
            kind,
            repeat=job.repeat_command(),
            options=options.changes(),
        )
        try:
            with build_context(self.workspace, options) as context:
                if options.command:
                    return self._check_command(entry, context)
                return self._check_file(job, language, entry, context)
        except UsageError:
            raise
        except NormcheckError as error:
            absent = job.optional and isinstance(error, NoFunction)
            return [] if absent else [_with_error(entry, error)]
        except OSError as problem:
            message = f"{problem}. Check the room on the disk, and the rights to that file."
            return [entry._replace(error=Error("system", message))]
        except RecursionError:
            message = "its code nests too deeply to read. Move the function to a file of its own."
            return [entry._replace(error=Error("read", message))]
        except Exception as problem:  # One odd file must not cost the verdicts of the others.
            message = f"normcheck itself failed on it, with {problem!r}. Please report this."
            return [entry._replace(error=Error("internal", message))]

    def holds_port(self, job: Job) -> bool:
        """Whether `check` would give an entry, as far as that can be told without building."""
        options, specs = job.options, self.specs(job.options)
        language = plugins.language_of(Path(job.name))
        if not job.optional or language is None:
            return True
        try:
            source = job.read()
            if not _may_hold_port(source, specs, options):
                return False
            with build_context(self.workspace, options) as context:
                outline = self._outline(language, source, context)
            if outline.well_formed:
                find_targets(outline.functions, source.path.stem, specs, options)
        except NormcheckError as error:
            return not isinstance(error, NoFunction)
        return True

    def check_callable(self, function: Callable[..., Any], options: Options) -> list[Candidate]:
        adopted = plugins.adopt(function)
        entry = Candidate(adopted.file, "error", options.op, "python", options=options.changes())
        try:
            named = options._replace(function=options.function or adopted.name)
            targets = find_targets(adopted.functions, "", self.specs(options), named)
        except BindError as error:
            return [_with_error(entry, error)]
        bindings = [binding for target in targets for binding in target.bindings]
        port = Port(bindings, lambda index: adopted.link(bindings[index]), options, isolated=False)
        return list(self._examine(entry, targets, port._replace(toolchain=adopted.toolchain)))

    def specs(self, options: Options) -> Mapping[str, Spec]:
        with self._lock:
            specs = self._specs(Path(options.folder, options.spec) if options.spec else None)
        if options.op:
            choose_spec(specs, options.op)
        variants = dict.fromkeys(name for spec in specs.values() for name in spec.variants)
        for name in set(options.variant) - variants.keys():
            raise UsageError(f"there is no variant {name}. {suggestion(name, variants)}")
        return specs

    def suite(self, spec: Spec, options: Options) -> "Suite":
        from normcheck.suite.suites import Suites

        with self._lock:
            self._suites = self._suites or Suites()
        return self._suites.get(spec, options)

    def _runner(self, language: Language) -> Runner:
        with self._lock:
            if language not in self._runners:
                self._runners[language] = plugins.runner_class(language)(self.workspace)
            return self._runners[language]

    def _outline(self, language: Language, source: Source, context: BuildContext) -> Outline:
        specs = self.specs(context.options)
        wanted = functools.partial(may_be_target, source.path.stem, specs, context.options)
        return self._runner(language).outline(source, context, wanted)

    def _check_file(
        self, job: Job, language: Language | None, entry: Candidate, context: BuildContext
    ) -> list[Candidate]:
        options, specs = job.options, self.specs(job.options)
        source = job.read()
        if language is None:
            suffixes = ", ".join(each.suffixes[0] for each in plugins.languages())
            raise ReadError(
                f"its name does not end in one of {suffixes}. Rename it, or use --command."
            )
        if job.optional and not _may_hold_port(source, specs, options):
            return []
        return [
            checked
            for configuration in self._runner(language).configurations(source, context)
            for checked in self._check_source(language, source, configuration, entry, context)
        ]

    def _check_source(
        self,
        language: Language,
        source: Source,
        configuration: Configuration,
        entry: Candidate,
        context: BuildContext,
    ) -> list[Candidate]:
        options = context.options._replace(flags=(*configuration.flags, *context.options.flags))
        context, specs = context._replace(options=options), self.specs(options)
        runner, outline = self._runner(language), self._outline(language, source, context)
        try:
            targets = find_targets(outline.functions, source.path.stem, specs, options)
        except BindError:
            if not outline.well_formed:
                runner.build(source, [], context)
            raise
        bindings = [binding for target in targets for binding in target.bindings]
        if not bindings and outline.well_formed:
            return [_with_error(_named(entry, one), one.error) for one in targets if one.error]
        warm_up = functools.cache(lambda: self._warm_up(targets, options))
        try:
            program = _build(runner, source, bindings, context._replace(idle_work=warm_up))
        except NormcheckError as error:
            if isinstance(error, UsageError) or len(targets) > 1:
                raise
            return [_with_error(entry._replace(op=targets[0].spec.op), error)]

        def launch(index: int) -> Link:
            argv = [*program.argv, None, None, str(index)]
            return context.start_port(argv, program.environment)

        caveats = (*configuration.caveats, *program.caveats)
        port = Port(bindings, launch, options, program.toolchain, caveats=caveats)
        return list(self._examine(entry, targets, port))

    def _warm_up(self, targets: Sequence[Target], options: Options) -> None:
        """What can be done while the compiler runs. Any error comes again, in its proper place."""
        with contextlib.suppress(NormcheckError):
            from normcheck.execution import probing
            from normcheck.pipeline import verdict  # noqa: F401

            for target in (target for target in targets if target.bindings):
                form = next(probing.candidate_forms(target.bindings[0], 0, options))
                suite = self.suite(target.spec, options)
                suite.plan(form.conditions(target.spec, options), options)
                _ = suite.fingerprint

    def _check_command(self, entry: Candidate, context: BuildContext) -> list[Candidate]:
        from normcheck.pipeline.adapters import command_ports

        found = command_ports(context, self.specs(context.options))
        return [one for target, port in found for one in self._examine(entry, [target], port)]

    def _examine(
        self, entry: Candidate, targets: Sequence[Target], port: Port
    ) -> Iterator[Candidate]:
        first = 0
        for target in targets:
            indices = range(first, first + len(target.bindings))
            first = indices.stop
            named = _named(entry, target)
            try:
                if target.error:
                    raise target.error
                with contextlib.closing(port.launch(indices[0])) as started:
                    from normcheck.execution.port_run import PortRun
                    from normcheck.pipeline.verdict import conclude

                    port_run = PortRun(
                        port, indices, self.suite(target.spec, port.options), started
                    )
                    port_run.run()
                yield conclude(port_run, named)
            except UsageError:
                raise
            except NormcheckError as error:
                yield _with_error(named, error)


def _build(
    runner: Runner, source: Source, bindings: Sequence[Binding], context: BuildContext
) -> Program:
    try:
        return runner.build(source, bindings, context)
    except CallBuildError as error:
        calls = " or ".join(dict.fromkeys(map(spell, bindings)))
        heading = f"the inferred call, {calls}, does not compile. {WRAPPER_CURE}"
        raise BuildError(f"{heading}\n{error}") from None


def _may_hold_port(source: Source, specs: Mapping[str, Spec], options: Options) -> bool:
    text = source.path.stem + source.content.decode("latin-1")
    return bool(options.function or options.call) or mentions_an_op(text, specs.values())


def _named(entry: Candidate, target: Target) -> Candidate:
    function = target.function
    return entry._replace(
        op=target.spec.op, function=function.qualified_name, line=function.line or None
    )


def _with_error(entry: Candidate, error: NormcheckError) -> Candidate:
    return entry._replace(error=Error(error.stage, str(error)))
