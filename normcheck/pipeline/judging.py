"""Runs the targets of one built program, and makes each an entry or lists it as not checked."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from normcheck.binder.targets import Standing, Target, Unclear, UnknownLaunch
from normcheck.common.entries import (
    CallWanted,
    Candidate,
    Error,
    Findings,
    LaunchWanted,
    NotChecked,
    WrappableError,
    merged,
)
from normcheck.common.errors import (
    BindError,
    BuildError,
    DoubtError,
    LoadError,
    NormcheckError,
    NotThePort,
    UsageError,
)
from normcheck.execution.port import Port
from normcheck.pipeline.job import Job
from normcheck.pipeline.resources import Resources

_NOT_CALLABLE = (BindError, BuildError, LoadError, NotThePort)
"""The errors that show a function cannot be checked. After others, it ran without a verdict."""


class _Narrower(Exception):
    """The port declares no precision, and is made for narrower ones than it was given."""

    def __init__(self, precisions: Sequence[str]) -> None:
        self.precisions = precisions


AtPrecision = Callable[[Target, str], Findings]
"""Binds, builds and judges a target anew, as `--dtype` would."""


class TargetJudge:
    """Makes the findings of one job. `entry` names its file, and each entry is a filled-in copy."""

    def __init__(self, resources: Resources, job: Job, entry: Candidate) -> None:
        self._resources, self._job, self._entry = resources, job, entry

    def judge(
        self, targets: Sequence[Target], port: Port, at_precision: AtPrecision | None = None
    ) -> Findings:
        """Judge each target. `port` serves all their bindings, in order."""
        findings: list[Findings] = []
        anew: list[tuple[int, Target, str]] = []
        first = 0
        for target in targets:
            indices = range(first, first + len(target.bindings))
            first += len(target.all_bindings)
            if not target.bindings:
                findings.append(self.unjudged(target, target.error))
                continue
            try:
                entry = self._as_each_declared_type(target, port, indices)
                # A branch for a format may only refuse it, so that is no error.
                branch = target._replace(standing=Standing.TWIN, is_extra=True)
                halves = entry.further_dtypes if entry.verdict == "pass" else ()
                anew += [(len(findings), branch, half) for half in halves]
                findings.append(Findings([entry]))
            except _Narrower as seen:
                anew += [(len(findings), target, each) for each in seen.precisions]
                findings.append(Findings())
            except UsageError:
                raise
            except NormcheckError as error:
                findings.append(self.unjudged(target, error))
        # These come last, as a new build may replace the files of `port`.
        for place, target, precision in anew:
            assert at_precision  # The precision of an adapter is never open.
            findings[place] = merged([findings[place], at_precision(target, precision)])
        return merged(findings)

    def unjudged(self, target: Target, error: NormcheckError | None) -> Findings:
        """The findings for a target with no verdict: an error if it is the port, else a listing."""
        is_listed = target.standing is Standing.LISTED
        is_fatal = target.standing is Standing.REQUIRED or not isinstance(error, _NOT_CALLABLE)
        if error and is_fatal and not (is_listed or target.is_extra):
            return Findings([with_error(named(self._entry, target), error)])
        reason = (target.reason if is_listed else _first_sentence(str(error))).rstrip(".:")
        lacking = target.error.variants if isinstance(target.error, BindError) else ()
        is_weightless_layer = bool(lacking and target.function.owner and not target.spec.is_derived)
        if is_weightless_layer or (target.is_extra and (error or target.error)):
            needed = error.passes_with if isinstance(error, DoubtError) else {}
            command = self._command_for(target, lacking, needed)
            reason = f"as {target.spec.op}, {reason}; see `{command}`"
        line, name = target.function.line or None, target.function.qualified_name
        findings = Findings(not_checked=[NotChecked(self._entry.file, line, name, reason)])
        if is_weightless_layer and target.error:
            return findings._replace(untried=[with_error(named(self._entry, target), target.error)])
        return findings

    def _command_for(
        self, target: Target, variants: Sequence[str], changes: Mapping[str, Any]
    ) -> str:
        """The command that checks this target alone, with further variants and options."""
        options = self._job.options._replace(
            op=target.spec.op,
            function=target.function.qualified_name,
            variant=(*self._job.options.variant, *variants),
        )
        return self._job.command_line(options._replace(**changes))

    def _as_each_declared_type(self, target: Target, port: Port, indices: range) -> Candidate:
        """The target's entry. If x is declared as a union, it must pass as each member."""
        by_member: dict[str, list[int]] = {}
        for index in indices:
            by_member.setdefault(port.bindings[index].x.type.promised, []).append(index)
        passes = []
        for member, alternatives in by_member.items():
            entry = self._concluded(target, port, alternatives)
            if entry.verdict != "pass":
                return _with_type_of_x(entry, member)
            passes.append(entry)
        return _with_type_of_x(passes[0], " and as ".join(by_member))

    def _concluded(self, target: Target, port: Port, indices: Sequence[int]) -> Candidate:
        """The entry for whichever of these bindings suits the port. Raises if there is none."""
        with contextlib.closing(port.launch(indices[0])) as started:
            # Only now, so that NumPy is imported while the port loads.
            from normcheck.execution.port_run import PortRun
            from normcheck.pipeline.precisions import narrower_precisions
            from normcheck.pipeline.verdict import conclude

            run = PortRun(port, indices, self._resources.suite(target.spec, port.options), started)
            run.run()
        if precisions := narrower_precisions(run):
            raise _Narrower(precisions)
        forward_needs: Mapping[str, Any] = {}
        if run.failures and target.forward_bindings and target.spec.base:
            from normcheck.pipeline.forward_faults import apart_from_forward_pass

            suite = self._resources.suite(target.spec.base, port.options)
            run, forward_needs = apart_from_forward_pass(run, _forward_indices(target, port), suite)
        entry = conclude(run, named(self._entry, target))
        if entry.passes_with:
            entry = entry._replace(passes_with={**forward_needs, **entry.passes_with})
        if entry.smallest:
            from normcheck.pipeline.conviction import require_proof

            require_proof(run, entry, target.standing, self._job)
        elif run.obstacle:
            raise run.obstacle
        return entry


def same_target(target: Target, among: Sequence[Target]) -> list[Target]:
    """The target among those of another search of the same file."""

    def key(each: Target) -> tuple[str, str, int]:
        return each.spec.op, each.function.qualified_name, each.function.line

    found = (each for each in among if key(each) == key(target))
    return [each._replace(is_extra=target.is_extra, standing=target.standing) for each in found]


def named(entry: Candidate, target: Target) -> Candidate:
    function = target.function
    return entry._replace(
        op=target.spec.op, function=function.qualified_name, line=function.line or None
    )


def with_error(entry: Candidate, error: NormcheckError) -> Candidate:
    kind = WrappableError if error.needs_wrapper else Error
    # `Offers` keeps these options only if a run with them passes.
    entry = entry._replace(passes_with=dict(error.passes_with))
    if added := error.passes_with.get("flags"):
        entry = entry._replace(passes_with={"flags": (*entry.options.get("flags", ()), *added)})
    if isinstance(error, BindError) and error.variants:
        entry = entry._replace(
            passes_with={"variant": (*entry.options.get("variant", ()), *error.variants)}
        )
    if isinstance(error, UnknownLaunch):
        wanted = LaunchWanted(error.stage, str(error))
        wanted.calls, wanted.changes = error.calls, error.changes
        wanted.shows_races = error.shows_races
        return entry._replace(error=wanted)
    if isinstance(error, Unclear) and error.calls:
        choice = CallWanted(error.stage, str(error))
        choice.calls = error.calls
        return entry._replace(error=choice)
    return entry._replace(error=kind(error.stage, str(error)))


def _with_type_of_x(entry: Candidate, name: str) -> Candidate:
    return entry._replace(terms=(*entry.terms, f"x as {name}")) if name else entry


def _forward_indices(target: Target, port: Port) -> list[int]:
    """Found by identity, as a forward pass that is a target too has equal bindings."""
    own = set(map(id, target.forward_bindings))
    return [index for index, binding in enumerate(port.bindings) if id(binding) in own]


def _first_sentence(text: str) -> str:
    return text.partition("\n")[0].partition(". ")[0]
