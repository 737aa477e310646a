"""Checks one source file: builds its targets in each configuration, and has them judged."""

import contextlib
import functools
from collections.abc import Sequence

from normcheck.binder.calls import spell
from normcheck.binder.targets import CALL_CURE, Target
from normcheck.common.entries import Candidate, Findings, merged
from normcheck.common.errors import (
    BindError,
    BuildError,
    CallBuildError,
    NormcheckError,
    UsageError,
)
from normcheck.config.options import Options
from normcheck.execution.port import Port
from normcheck.pipeline.job import Job
from normcheck.pipeline.judging import TargetJudge, named, same_target, with_error
from normcheck.pipeline.resources import Resources
from normcheck.pipeline.source_reader import SourceReader
from normcheck.process.link import Link
from normcheck.suite.neighbours import with_neighbours
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Caveat, Configuration, Language, Program, Source

_UNCONFINED = Caveat(
    "this system offers no confinement, so its start-up code may only define and import"
)


class SourceCheck:
    """Checks one file. `entry` names the file, and is the template for each of its entries."""

    def __init__(
        self, resources: Resources, language: Language, job: Job, source: Source, entry: Candidate
    ) -> None:
        self._resources, self._job, self._source, self._entry = resources, job, source, entry
        self._runner = resources.runner(language)
        self._reader = SourceReader(resources, language, job, source)
        self._judge = TargetJudge(resources, job, entry)

    def run(self, context: BuildContext) -> Findings:
        if (surveyed := self._reader.surveyed_targets(context)) is not None:
            listed = self._build_and_judge(surveyed, (), context)
            if not listed.candidates:  # An error may be cured by another configuration.
                return listed
        configurations = self._runner.configurations(self._source, context)
        findings = merged(self._check(configuration, context) for configuration in configurations)
        return findings if len(configurations) == 1 else _without_repeats(findings)

    def _check(self, configuration: Configuration, context: BuildContext) -> Findings:
        context = context.with_first_flags(configuration.flags)
        targets = self._reader.targets(context)
        is_named = not self._job.optional
        if is_named and all(target.is_extra for target in targets if target.bindings):
            # A named file must get a verdict, and only its extra ops can give it one.
            targets = [
                target._replace(is_extra=False) if target.bindings else target for target in targets
            ]
        findings = self._build_and_judge(targets, configuration.caveats, context)
        if is_named and not findings.candidates:
            return self._unbuilt(targets, context) or self._nothing_judged(targets, findings)
        return findings

    def _build_and_judge(
        self, targets: Sequence[Target], caveats: tuple[Caveat, ...], context: BuildContext
    ) -> Findings:
        unjudged = self._judge.unjudged
        bound = [target for target in targets if target.bindings]
        if not bound:
            return merged(unjudged(target, target.error) for target in targets)
        has_only_extras = all(target.is_extra for target in bound)
        try:
            port = self._built_port(bound, caveats, context)
        except UsageError:
            raise
        except (BuildError, BindError) as error:
            if len(bound) == 1:
                return merged(
                    unjudged(target, error if target.bindings else target.error)
                    for target in targets
                )
            # One function that does not build must not cost the others their verdicts.
            findings = merged(
                self._build_and_judge([target], caveats, context) for target in targets
            )
            if not has_only_extras and all(entry.error for entry in findings.candidates):
                raise
            return findings
        except NormcheckError as error:
            if self._job.optional and has_only_extras:
                return merged(unjudged(target, error) for target in targets)
            return Findings([with_error(self._entry._replace(op=bound[0].spec.op), error)])

        def at_precision(target: Target, dtype: str) -> Findings:
            narrower = context._replace(options=context.options._replace(dtype=dtype))
            anew = same_target(target, self._reader.targets(narrower))
            return self._build_and_judge(anew, caveats, narrower)

        return self._judge.judge(targets, port, at_precision)

    def _built_port(
        self, targets: Sequence[Target], caveats: tuple[Caveat, ...], context: BuildContext
    ) -> Port:
        program = self._build(targets, context)
        bindings = [binding for target in targets for binding in target.all_bindings]

        @functools.cache
        def with_race_detector() -> Port | None:
            detecting = self._runner.build_with_race_detector(self._source, bindings, context)
            return detecting and _port(detecting, bindings, context)._replace(
                detects_races=detecting.detects_races
            )

        unconfined = () if context.may_run_startup_code else (_UNCONFINED,)
        return _port(program, bindings, context)._replace(
            caveats=(*caveats, *program.caveats, *unconfined),
            with_race_detector=with_race_detector,
            source=with_neighbours(self._source.path, self._source.content),
            reachable=program.reachable and with_neighbours(self._source.path, program.reachable),
        )

    def _build(self, targets: Sequence[Target], context: BuildContext) -> Program:
        bindings = [binding for target in targets for binding in target.all_bindings]
        warm_up = functools.cache(lambda: self._warm_up(targets, context.options))
        try:
            return self._runner.build(self._source, bindings, context._replace(idle_work=warm_up))
        except CallBuildError as error:
            calls = " or ".join(dict.fromkeys(map(spell, bindings)))
            heading = f"the inferred call, {calls}, does not compile. {CALL_CURE}"
            raise BuildError(f"{heading}\n{error}", needs_wrapper=True) from None

    def _warm_up(self, targets: Sequence[Target], options: Options) -> None:
        """Load the suite while the compiler runs. Any error will be raised again later."""
        with contextlib.suppress(NormcheckError):
            from normcheck.execution import probing
            from normcheck.pipeline import verdict  # noqa: F401

            for target in targets:
                form = next(probing.candidate_forms(target.bindings[0], 0, options))
                suite = self._resources.suite(target.spec, options)
                suite.plan(form.conditions(target.spec, options), options, on_cause=(False,))

    def _unbuilt(self, targets: Sequence[Target], context: BuildContext) -> Findings | None:
        """The compiler's own words, for a named file whose functions were listed as not built."""
        if bound := [target for target in targets if target.bindings]:
            try:
                self._build(bound, context)
            except BuildError as error:
                return Findings([with_error(named(self._entry, bound[0]), error)])
        return None

    def _nothing_judged(self, targets: Sequence[Target], found: Findings) -> Findings:
        """The error for a file that was named, but none of whose functions got a verdict."""
        if refused := [target for target in targets if target.error]:
            likeliest = fullest(refused)
            assert likeliest.error
            entry = with_error(named(self._entry, likeliest), likeliest.error)
        else:
            cure = "Name the one that is the op with --function NAME --op OP."
            entry = with_error(self._entry, BindError(f"none of its functions was checked. {cure}"))
        others = [listed for listed in found.not_checked if listed.function != entry.function]
        untried = [layer for layer in found.untried if layer.function != entry.function]
        return Findings([entry], others, untried)


def fullest(targets: Sequence[Target]) -> Target:
    """The target with most parameters. It is most likely the op, and the others shorthands."""
    return max(targets, key=lambda target: len(target.function.parameters))


def _without_repeats(findings: Findings) -> Findings:
    """The findings of several configurations, with each error given once.

    A function that only some configurations have is judged in those, and is no error elsewhere.
    """
    judged = {(entry.function, entry.line) for entry in findings.candidates if not entry.error}
    judged_names = {function for function, _ in judged}
    entries: list[Candidate] = []
    for entry in findings.candidates:
        is_absent = entry.error and entry.error.stage == BindError.stage
        if not (
            (is_absent and entry.function in judged_names) or (entry.error and entry in entries)
        ):
            entries.append(entry)
    others = (
        listed for listed in findings.not_checked if (listed.function, listed.line) not in judged
    )
    return findings._replace(candidates=entries, not_checked=list(others))


def _port(program: Program, bindings: Sequence[Binding], context: BuildContext) -> Port:
    def launch(index: int) -> Link:
        return context.start_port(program.command(index), program.environment, program.preloader)

    port = Port(bindings, launch, context.options, program.toolchain)
    return port._replace(
        compiles_for_each_shape=program.compiles_for_each_shape,
        starts_threads=program.starts_threads,
        expect_restarts=functools.partial(context.preload, program.preloader, program.environment),
    )
