"""Suggests options under which a failing port passes, but only after a run with them has passed."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from normcheck.common.entries import (
    CallWanted,
    Candidate,
    Error,
    Findings,
    LaunchWanted,
    NotChecked,
)
from normcheck.common.errors import BuildError
from normcheck.config.options import IN_PLACE, Options, spell_options
from normcheck.pipeline.launch_offers import with_a_launch

_ONLY_FEWER_CASES = {"skip", "max_width", "rank"}
_CHOOSE_A_FUNCTION = {"op", "function", "call"}


class Offers(NamedTuple):
    """Verifies the offers for one port, which was checked with `options`."""

    options: Options
    check: Callable[[Options], Findings]
    """Checks the same port with other options."""
    command: Callable[[Options], str] | None = None
    """Gives the command line for a check with those options."""
    plain_ops: Collection[str] = ()
    """Ops to try for a port that lacks a weight: T5's "LayerNorm" has no bias, and is rms_norm."""

    def added_to(self, findings: Findings) -> Findings:
        """Verify each entry's `passes_with`: add its command if that passes, or else remove it."""

        offers = self._replace(check=_remembering(self.check))

        def verified(entry: Candidate) -> Candidate:
            return offers._verified(entry, _speaks_for_the_file(entry, findings))

        layers = {(entry.function, entry.line): verified(entry) for entry in findings.untried}
        not_checked = [
            _with_command(listed, layers.get((listed.function, listed.line)))
            for listed in findings.not_checked
        ]
        entries = list(map(verified, findings.candidates))
        return Findings(offers._with_one_command(entries), not_checked)

    def _with_one_command(self, entries: list[Candidate]) -> list[Candidate]:
        """Replace the commands for single functions with one for the file, if that passes."""
        unsettled = [entry for entry in entries if entry.verdict != "pass"]
        changes = {name: to for entry in unsettled for name, to in entry.passes_with.items()}
        agree = all(
            entry.passing_command and entry.passes_with.items() <= changes.items()
            for entry in unsettled
        )
        if not (unsettled and agree) or self.options.command or changes.keys() & _CHOOSE_A_FUNCTION:
            return entries
        if "dtype" in changes and unsettled != entries:
            return entries  # The functions that pass would be judged more loosely.
        options = self.options._replace(**changes)
        command = self._spelled(options)
        if all(entry.passing_command == command for entry in unsettled):
            return entries
        again = self.check(options).candidates
        passed = {(entry.function, entry.op) for entry in again if entry.verdict == "pass"}
        has_all = passed >= {(entry.function, entry.op) for entry in entries}
        if not has_all or any(entry.verdict != "pass" for entry in again):
            return entries
        return [
            entry._replace(passing_command=command) if entry in unsettled else entry
            for entry in entries
        ]

    def _verified(self, entry: Candidate, for_the_file: bool) -> Candidate:
        if isinstance(entry.error, LaunchWanted) and self.command:
            return with_a_launch(entry, self.options, self._check_with_offers, self.command)
        if isinstance(entry.error, CallWanted) and self.command:
            chosen = self.options._replace(op=entry.op, function=None)
            commands = (self.command(chosen._replace(call=call)) for call in entry.error.calls)
            message = "\n".join((entry.error.message.partition("\n")[0], *commands))
            return entry._replace(error=Error(entry.error.stage, message))
        if not entry.passes_with:
            return entry
        options = self.options
        changed = options._replace(**entry.passes_with)
        if not (for_the_file or options.function or options.call):
            function = None if options.command else entry.function
            changed = changed._replace(op=entry.op, function=function)
        if entry.error:
            tried = self._once_callable(entry, changed)
            return tried if tried.passes_with else self._as_another_op(entry) or tried
        # The diagnosis has tried the options, but only with the same build and precision, one
        # autotuner configuration, and no regard to fuzzed cases or known failures.
        has_other_dtypes = "dtype" in entry.passes_with or entry.further_dtypes
        is_untried = has_other_dtypes or _leaves_tunings_untried(entry)
        if is_untried or options.fuzz or options.known_failures:
            again = self._check_with_offers(changed) if is_untried else self.check(changed)
            further = _further_options(entry, again)
            if further is None or (further and not is_untried):
                return entry._replace(passes_with={})
            entry = entry._replace(passes_with={**entry.passes_with, **further})
            changed = changed._replace(**further)
        return _with_offer_in_words(entry._replace(passing_command=self._spelled(changed)))

    def _check_with_offers(self, options: Options) -> Findings:
        return Offers(options, self.check).added_to(self.check(options))

    def _once_callable(self, entry: Candidate, options: Options) -> Candidate:
        """The offer for a port that got no verdict, and may get one with `options`."""
        again = self._check_with_offers(options)
        own = [other for other in again.candidates if other.function == entry.function]
        further = _further_options(entry, again)
        # `max_width` is our guess at a fixed width. If no case passes with it, the port may have a
        # fixed row count too, so its failures prove nothing.
        is_trusted = "max_width" not in entry.passes_with
        faulty = [
            other.function or ""
            for other in again.candidates
            if other.smallest and (other.emulated or "flags" in entry.passes_with)
            if (is_trusted or other.passed) and not other.passes_with
        ]
        if faulty and self.command:
            entry = _with_failing_command(entry, faulty, self.command(options))
        if faulty or further is None:
            return entry._replace(passes_with={})
        if len(again.candidates) > len(own):
            # The options make other functions callable too, and those may fail.
            options = options._replace(op=entry.op, function=entry.function)
        return entry._replace(
            passes_with={**entry.passes_with, **further},
            passing_command=self._spelled(options._replace(**further)),
        )

    def _as_another_op(self, entry: Candidate) -> Candidate | None:
        if "variant" in entry.passes_with and entry.op in self.plain_ops and not self.options.op:
            for op in (op for op in self.plain_ops if op != entry.op):
                renamed = entry._replace(passes_with={"op": op, "function": entry.function})
                tried = self._once_callable(renamed, self.options._replace(**renamed.passes_with))
                if tried.passes_with:
                    return tried
        return None

    def _spelled(self, options: Options) -> str | None:
        return self.command(options) if self.command else None


def _remembering(check: Callable[[Options], Findings]) -> Callable[[Options], Findings]:
    """Several entries of a file may ask for the same check."""
    done: dict[str, Findings] = {}

    def once(options: Options) -> Findings:
        if (key := repr(options)) not in done:
            done[key] = check(options)
        return done[key]

    return once


def _speaks_for_the_file(entry: Candidate, findings: Findings) -> bool:
    """Whether the entry's options are to be tried on the whole file, and not on its function."""
    if entry.error:
        alike = (
            each.error and each.passes_with == entry.passes_with for each in findings.candidates
        )
        return entry in findings.candidates and all(alike)
    # These options may make a "not checked" function callable, and the diagnosis has not run that
    # function.
    variants = set(entry.passes_with.get("variant", ())) - {IN_PLACE}
    may_add = variants or entry.passes_with.keys() & {"width_multiple", "dtype"}
    return list(findings.candidates) == [entry] and not (may_add and findings.not_checked)


def _leaves_tunings_untried(entry: Candidate) -> bool:
    """Whether an autotuner's other configurations have yet to run with the entry's `passes_with`.

    They need not, if the first configuration is the one that failed and the options only leave
    cases out: the others have already passed a sample of the cases that remain.
    """
    has_tried_all = not entry.tuning and entry.passes_with.keys() <= _ONLY_FEWER_CASES
    return entry.autotuned and not has_tried_all


def _further_options(entry: Candidate, again: Findings) -> dict[str, Any] | None:
    """The further options that the function needs in the check `again`. None if none suffice."""
    judged = [other for other in again.candidates if entry.function in (other.function, None)]
    if not judged or not all(other.verdict == "pass" or other.passes_with for other in judged):
        return None
    return {name: value for other in judged for name, value in other.passes_with.items()}


def _with_failing_command(entry: Candidate, faulty: list[str], command: str) -> Candidate:
    assert entry.error
    first, newline, prints = entry.error.message.partition("\n")
    if entry.error.stage == BuildError.stage:  # The compiler's words come before the cure.
        first, newline, prints = entry.error.message, "", ""
    where = "" if entry.function in faulty else f" in {faulty[0]}"
    message = f"{first} This runs it, and finds a fault{where}:\n{command}{newline}{prints}"
    return entry._replace(error=entry.error._replace(message=message))


def _with_offer_in_words(entry: Candidate) -> Candidate:
    offer = f"If it is meant so, all cases pass with `{spell_options(entry.passes_with)}`."
    if not entry.diagnosis:
        return entry._replace(notes=(offer, *entry.notes))
    diagnosis = entry.diagnosis._replace(message=f"{entry.diagnosis.message} {offer}")
    return entry._replace(diagnosis=diagnosis)


def _with_command(listed: NotChecked, tried: Candidate | None) -> NotChecked:
    """The "not checked" entry of a layer, with the command that passed, if there is one."""
    if not (tried and tried.error and tried.passing_command):
        return listed
    obstacle = tried.error.message.removeprefix(f"{listed.function} ").partition(". ")[0]
    return listed._replace(reason=f"it {obstacle}, and passes with `{tried.passing_command}`")
