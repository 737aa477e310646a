"""Run the catalogue's faults, and right algorithms, against the cases."""

import argparse
import math
from typing import TYPE_CHECKING

from normcheck.cli.arguments import chosen_specs, option_changes
from normcheck.common.errors import NoCasesError
from normcheck.common.phrases import counted, printable
from normcheck.config.options import PRECISIONS, Options, amended
from normcheck.process.parallel import parallel_map

if TYPE_CHECKING:
    from normcheck.diagnosis.audit import Finding, Rating
    from normcheck.suite.suites import Suite


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--op", help="by default each")
    add("--dtype", metavar="TYPE", help="by default each precision that has cases")
    add("--tier", help="core, or full (the default)")
    add("--spec", metavar="DIR", help="your own specs")
    add("--cases", metavar="DIR", help="rate these vectors alone, with no run-time checks")
    parser.epilog = """exit status:
  1 if a fault survives or a right algorithm fails, else 0

examples:
  normcheck audit --dtype float32
  normcheck audit --cases my-cases
"""


def run(arguments: argparse.Namespace) -> int:
    from normcheck.suite.suites import Suites

    options, suites = amended(Options(), option_changes(arguments)), Suites()
    precisions = [options.dtype] if options.dtype else PRECISIONS
    parts = []
    for spec in chosen_specs(options):
        try:
            parts += [(suites.get(spec, options), precision) for precision in precisions]
        except NoCasesError:
            print(f"{spec.op}: there are no cases to rate\n")
    ratings: list[Rating] = []
    with parallel_map(
        lambda part: _rating(*part, options), parts, lambda part: part[0].spec.op
    ) as results:
        for rating in filter(None, results):
            print(_table(rating, whole=all(earlier.op != rating.op for earlier in ratings)))
            ratings.append(rating)
    if not ratings:
        raise NoCasesError("there are no cases to rate. Check --cases, --dtype and --tier.")
    print("\n".join(map(_summary, ratings)))
    return 0 if all(rating.is_sound for rating in ratings) else 1


def _rating(suite: "Suite", precision: str, options: Options) -> "Rating | None":
    """None if there is no case at that precision."""
    from normcheck.diagnosis.audit import rate
    from normcheck.suite.trials import every_output, every_staging

    cases = suite.stored if options.cases else suite.cases
    cases = [case for case in cases if options.tier == "full" or options.tier in case.tags]
    # Vectors hold no statistics, and must be rated by their own expected values.
    conditions = (every_staging if options.cases else every_output)(suite.spec, precision)
    trials = suite.trials(cases, conditions)
    return rate(suite.spec, precision, trials, options.tier, not options.cases) if trials else None


def _table(rating: "Rating", whole: bool) -> str:
    """Unless the table is `whole`, faults that are caught by a wide margin are only counted."""
    from normcheck.diagnosis.audit import CLEAR_MARGIN

    def row(state: str, finding: "Finding") -> str:
        margin = f"{finding.margin:.3g}x" if finding.margin < math.inf else "outright"
        case = printable(finding.case.removeprefix(f"{rating.op}/"))
        return f"  {state:9}{finding.name:30}{margin:>9}  {case}".rstrip()

    lines = [f"{rating.op} at {rating.precision}: each error is in times the tolerance"]
    shown = [fault for fault in rating.faults if whole or fault.margin < CLEAR_MARGIN]
    for fault in sorted(shown, key=lambda fault: not fault.fails):
        if fault.fails or not fault.excuse:
            lines.append(row("caught" if fault.fails else "SURVIVES", fault))
        else:
            lines.append(f"  {'unseen':9}{fault.name:30} {fault.excuse}")
    if hidden := len(rating.faults) - len(shown):
        lines.append(f"  {'caught':9}{counted(hidden, 'other')}, by {CLEAR_MARGIN:,.0f}x or more")
    lines += [row("REJECTED" if right.fails else "right", right) for right in rating.algorithms]
    return "\n".join(lines) + "\n"


def _summary(rating: "Rating") -> str:
    caught = sum(fault.fails for fault in rating.faults)
    unseen = len(rating.faults) - caught - len(rating.survivors)
    rejected = sum(right.fails for right in rating.algorithms)
    text = f"{counted(rating.cases, 'case')} catch {caught} of {len(rating.faults)} faults"
    if unseen:
        text += f", {unseen} unseen"
    if rating.survivors:
        text += f", {len(rating.survivors)} survive"
    if rejected:
        text += f"; {counted(rejected, 'right algorithm')} rejected"
    return f"{'PASS' if rating.is_sound else 'FAIL'}  {rating.op:20}{rating.precision:9}{text}"
