"""Takes one file, command or callable from its source to its entries in the report.

Nothing here imports NumPy until a compiler or a port is running, so that the two overlap.
"""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from normcheck.binder.chosen import NoFunction
from normcheck.binder.mentions import mention_test
from normcheck.binder.search import VagueName, find_targets
from normcheck.binder.targets import Standing, Target
from normcheck.common.entries import Candidate, Error, Findings, merged
from normcheck.common.errors import BindError, NormcheckError, ReadError, UsageError
from normcheck.config.options import Options
from normcheck.config.secrets import masked
from normcheck.execution.port import Port
from normcheck.pipeline import screening, wrapping
from normcheck.pipeline.job import Job
from normcheck.pipeline.judging import TargetJudge, same_target, with_error
from normcheck.pipeline.offers import Offers
from normcheck.pipeline.resources import Resources
from normcheck.pipeline.source_check import SourceCheck
from normcheck.pipeline.source_reader import SourceReader
from normcheck.toolkit import plugins
from normcheck.toolkit.binding import Role
from normcheck.toolkit.context import build_context
from normcheck.toolkit.runner import Source
from normcheck.toolkit.signature import Outline


class Checker:
    """Checks the jobs of one run. Any thread may use it."""

    def __init__(self, job_count: int = 1) -> None:
        self._resources = Resources(job_count)
        self.workspace = self._resources.workspace

    def close(self) -> None:
        self._resources.close()

    def check(self, job: Job) -> Findings:
        """The job's findings. They have no candidate only if an optional file holds no port."""

        def check(options: Options) -> Findings:
            return self._check(job._replace(options=options))

        findings = self._check(job)
        has_offers = any(entry.passes_with for entry in (*findings.candidates, *findings.untried))
        specs = self._resources.specs(job.options).values() if has_offers else ()
        plain_ops = [spec.op for spec in specs if not spec.is_derived]
        offers = Offers(job.options, check, job.command_line, plain_ops)
        return masked(offers.added_to(findings), job.options)

    def _check(self, job: Job) -> Findings:
        entry = _blank_entry(job)
        try:
            check = self._check_command if job.options.command else self._check_file
            return check(job, entry)
        except UsageError:
            raise
        except NormcheckError as problem:
            if job.optional and isinstance(problem, NoFunction):
                return Findings()
            if problem.passes_with:
                return Findings([with_error(entry, problem)])
            error = Error(problem.stage, "\n".join((str(problem), *self._choices(problem, job))))
        except OSError as problem:
            cure = "Check the room on the disk, and the rights to that file."
            error = Error("system", f"{problem}. {cure}")
        except RecursionError:
            cure = "Move the function to a file of its own."
            error = Error("read", f"its code nests too deeply to read. {cure}")
        except Exception as problem:  # One odd file must not cost the verdicts of the others.
            message = f"normcheck itself failed on it, with {problem!r}. Please report this."
            error = Error("internal", message)
        return Findings([entry._replace(error=error)])

    def _choices(self, problem: NormcheckError, job: Job) -> list[str]:
        """The commands that check a vaguely named function as each op that fits it best."""
        if not isinstance(problem, VagueName):
            return []
        chosen = job.options._replace(function=problem.function)
        specs = self._resources.specs(job.options).values()
        fused = [spec.op for spec in specs if spec.calling.interchangeable and not chosen.op]

        def fitting(ops: Sequence[str]) -> list[str]:
            jobs = {op: job._replace(options=chosen._replace(op=op)) for op in ops}
            counts = {op: self._weights_passed(jobs[op]) for op in ops}
            return [op for op in ops if 0 < counts[op] == max(counts.values())]

        ops = fitting(problem.ops) or fitting(fused) or problem.ops
        return [job.command_line(chosen._replace(op=op)) for op in ops]

    def _weights_passed(self, job: Job) -> int:
        """How many weights the job's function would get. 0 if it cannot be called."""
        try:
            bindings = [each for one in self._targets(job, job.read()) for each in one.bindings]
        except NormcheckError:
            return 0
        return sum(value.role is Role.WEIGHT for each in bindings[:1] for value in each.values())

    def _targets(self, job: Job, source: Source) -> list[Target]:
        language = plugins.language_of(Path(job.name))
        assert language is not None
        with build_context(self.workspace, job.options) as context:
            return SourceReader(self._resources, language, job, source).targets(context)

    def without_port(self, job: Job) -> Findings | None:
        """What `check` would say of a file that holds no port. None if it may hold one.

        It builds nothing, unless the file does not parse.
        """
        specs = self._resources.specs(job.options)
        if not job.optional:
            return None
        try:
            if isinstance(source := screening.screen(job, specs), Findings):
                return source
            targets = self._targets(job, source)
        except NormcheckError as error:
            return Findings() if isinstance(error, NoFunction) else None
        if any(target.standing is not Standing.LISTED for target in targets):
            return None
        judge = TargetJudge(self._resources, job, Candidate(job.name, "error"))
        return merged(judge.unjudged(target, None) for target in targets)

    def check_callable(self, function: Callable[..., Any], options: Options) -> Findings:
        check = functools.partial(self._check_callable, function)
        return masked(Offers(options, check).added_to(check(options)), options)

    def _check_callable(self, function: Callable[..., Any], options: Options) -> Findings:
        adopted = plugins.adopt(function)
        entry = Candidate(adopted.file, "error", options.op, "python", options=options.changes())
        judge = TargetJudge(self._resources, Job(adopted.file, options), entry)

        def targets_with(options: Options) -> list[Target]:
            named = options._replace(function=options.function or adopted.name)
            outline = Outline(tuple(adopted.functions))
            return find_targets(outline, "", self._resources.specs(options), named)

        def judged(targets: list[Target], options: Options) -> Findings:
            bindings = [binding for target in targets for binding in target.all_bindings]
            port = Port(bindings, lambda at: adopted.link(bindings[at]), options, isolated=False)
            port = port._replace(
                toolchain=adopted.toolchain, compiles_for_each_shape=adopted.compiles_for_each_shape
            )
            return judge.judge(targets, port, at_precision)

        def at_precision(target: Target, dtype: str) -> Findings:
            narrower = options._replace(dtype=dtype)
            return judged(same_target(target, targets_with(narrower)), narrower)

        try:
            targets = targets_with(options)
        except BindError as error:
            return Findings([with_error(entry, error)])
        return judged(targets, options)

    def _check_file(self, job: Job, entry: Candidate) -> Findings:
        specs, language = self._resources.specs(job.options), plugins.language_of(Path(job.name))
        source = screening.screen(job, specs) if job.optional else job.read()
        if isinstance(source, Findings):
            return source
        if language is None:
            raise ReadError(f"{plugins.unknown_suffix()}. Rename it, or use --command.")
        wrapping.require_finished(source)
        if inner := plugins.language_in(source.path, source.content):
            embedded = plugins.runner_class(inner).unpack(source.path, job.options)
            if embedded and mention_test(*specs.values())(embedded + os.fsencode(source.path.stem)):
                language, source = inner, source._replace(content=embedded)
                entry = entry._replace(language=inner.name)
        with build_context(self.workspace, job.options) as context:
            findings = SourceCheck(self._resources, language, job, source, entry).run(context)
        return wrapping.with_commands(findings, job, language)

    def _check_command(self, job: Job, entry: Candidate) -> Findings:
        from normcheck.pipeline.adapters import command_ports

        with build_context(self.workspace, job.options) as context:
            ports = command_ports(context, self._resources.specs(job.options))
            judge = TargetJudge(self._resources, job, entry)
            return merged(judge.judge([target], port) for target, port in ports)


def _blank_entry(job: Job) -> Candidate:
    """What all the job's entries share."""
    options = job.options
    if options.command:
        language: str | None = "command"
    else:
        known = plugins.language_of(Path(job.name))
        language = known.name if known else None
    entry = Candidate(job.name, "error", options.op, language)
    return entry._replace(repeat=job.repeat_command(), options=options.changes())
