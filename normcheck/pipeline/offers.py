"""Offers the options under which a failing port passes, once a run with them has passed."""

from collections.abc import Callable

from normcheck.common.entries import Candidate, Findings
from normcheck.config.options import Options


def with_offers(
    findings: Findings,
    options: Options,
    check: Callable[[Options], Findings],
    command: Callable[[Options], str] | None = None,
) -> Findings:
    """`check` checks the same port with other options, and `command` spells that check."""

    def offered(entry: Candidate) -> Candidate:
        if not entry.passes_with:
            return entry
        changed = options._replace(**entry.passes_with)
        if len(findings.candidates) > 1 and not (options.function or options.call):
            changed = changed._replace(
                op=entry.op, function=None if options.command else entry.function
            )
        # The diagnosis has tried the others. These change the build, or which cases count.
        if "dtype" in entry.passes_with or options.fuzz or options.known_failures:
            again = check(changed).candidates
            if {other.verdict for other in again if other.function == entry.function} != {"pass"}:
                return entry._replace(passes_with={})
        words = " ".join(Options(**entry.passes_with).words()).replace("e-0", "e-")
        offer = f"If it is meant so, all cases pass with `{words}`."
        entry = entry._replace(passing_command=command(changed) if command else None)
        if not entry.diagnosis:
            return entry._replace(notes=(offer, *entry.notes))
        diagnosis = entry.diagnosis._replace(message=f"{entry.diagnosis.message} {offer}")
        return entry._replace(diagnosis=diagnosis)

    return findings._replace(candidates=list(map(offered, findings.candidates)))
