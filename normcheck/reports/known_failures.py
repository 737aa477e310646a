"""The `known_failures` entries that would accept a run's new failures, ready to paste."""

import json
from collections import defaultdict

from normcheck.common.entries import Candidate
from normcheck.reports.report import Report
from normcheck.reports.text import gist, inert, one_line


def listable(entry: Candidate) -> list[str]:
    """Patterns for its new failures: ids, or a whole family where all of that fails."""
    if entry.not_run:
        return []
    by_family = defaultdict(list)
    excused = set(entry.excused_cases)
    for case in entry.failed_cases:
        if case not in excused:
            by_family[case.rpartition("/")[0]].append(case)
    patterns = []
    for prefix, cases in by_family.items():
        family = prefix.partition("/")[2]
        tally = entry.families.get(family)
        if family != "fuzz":  # Those are other numbers in the next run.
            whole = tally and not tally.passed and len(cases) > 1
            patterns += [f"{prefix}/*"] if whole else cases
    return patterns


def render(report: Report, table: str) -> str:
    """`table` is the name of the ports' tables in the settings file."""
    blocks = []
    for entry in report.candidates:
        if patterns := listable(entry):
            cases = "".join(f"  {_quoted(pattern)},\n" for pattern in patterns)
            blocks.append(
                f"# Below the [[{table}]] of {inert(one_line(entry.file))}:\n"
                f"[[{table}.known_failures]]\n"
                f"reason = {_quoted(gist(entry))}\n"
                f"cases = [\n{cases}]"
            )
    return "\n\n".join(blocks)


def _quoted(text: str) -> str:
    """A JSON string of printable characters is a TOML string too."""
    return json.dumps(inert(one_line(text)), ensure_ascii=False)
