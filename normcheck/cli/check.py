"""Judge ports of LayerNorm and RMSNorm, as they stand, and say why one fails."""

import argparse
import sys
from typing import TYPE_CHECKING

from normcheck.errors import UsageError
from normcheck.options import PRECISIONS, Options, amended

if TYPE_CHECKING:
    from normcheck.checker import Job

_EPILOG = """exit status:
  0 all conform, 1 one does not, 2 one could not be judged

examples:
  normcheck check layer_norm.cpp RmsNorm.java ports/
  normcheck check run.c --epsilon 1e-5
  normcheck check ops.c --call 'norm(out, x, weight, d)' --op rms_norm
  normcheck check model.py --python .venv/bin/python --fuzz 1000
  normcheck check --junit report.xml      (the ports in normcheck.toml)
"""


def configure(parser: argparse.ArgumentParser) -> None:
    usual = Options()
    parser.usage = "%(prog)s [PATH ...] [options]"
    parser.epilog = _EPILOG
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a file or a folder")

    add = parser.add_argument_group("what to call").add_argument
    add("--op", help="layer_norm or rms_norm; by default each that is found")
    add("--function", metavar="NAME", help="the function, method or class")
    add("--call", help="the roles, as in 'rmsnorm(out, x, weight, d)'")
    add("--command", help="a program that speaks the protocol, in place of a file")

    add = parser.add_argument_group("how the port departs from the spec").add_argument
    add("--epsilon", type=float, help="its fixed or default epsilon")
    add("--dtype", metavar="TYPE", help=f"judge it as {', '.join(PRECISIONS)}")
    add("--tolerance", type=float, metavar="ERROR", help="a flat absolute tolerance")
    add("--rank", type=int, metavar="N", help="the only rank that it takes")
    add("--variant", action="append", help="no-beta, no-gamma or one-plus-weight")
    add("--max-width", type=int, metavar="N", help="its largest width")
    add("--width-multiple", type=int, metavar="N", help="its widths are multiples of N")

    add = parser.add_argument_group("which cases").add_argument
    add("--tier", help="core, or full (the default)")
    add("--select", action="append", metavar="PATTERN", help="only these ids, families or tags")
    add("--skip", action="append", metavar="PATTERN", help="all but these")
    add("--fuzz", type=int, metavar="N", help="add N fresh random cases")
    add("--seed", type=int, help="for --fuzz; by default a new one")
    add("--spec", metavar="DIR", help="your own specs")
    add("--cases", metavar="DIR", help="your own vectors")

    add = parser.add_argument_group("building and running").add_argument
    add("--flags", action="append", help="for the compiler: paths, libraries, sources")
    add("--python", metavar="PATH", help="the interpreter that has the port's packages")
    add("--import-module", action="store_true", default=None, help="run all of a Python file")
    add("--env", action="append", metavar="NAME", help="pass on a variable that looks secret")
    add("--timeout", type=float, metavar="SECONDS", help=f"for one case ({usual.timeout:g})")
    add(
        "--build-timeout",
        type=float,
        metavar="SECONDS",
        help=f"to build or load ({usual.build_seconds:g})",
    )
    add("--max-memory", type=int, metavar="MB", help=f"for a port or compiler ({usual.max_memory})")
    add("--max-source", type=float, metavar="MB", help=f"for a source file ({usual.max_source:g})")
    add("--jobs", type=int, metavar="N", help="ports at once; by default one for each core")

    add = parser.add_argument_group("reports").add_argument
    add("--json", action="store_true", help="print the report as JSON, and nothing else")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--html", metavar="FILE", help="write one self-contained page")


def run(arguments: argparse.Namespace) -> int:
    import contextlib

    from normcheck.batch import run_jobs
    from normcheck.report import Candidate, Report
    from normcheck.reports.terminal import Terminal

    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"--jobs is {arguments.jobs}. Give 1 or more.")
    jobs = _jobs(arguments)
    entries: list[Candidate] = []
    terminal = Terminal(None if arguments.json else sys.stdout, len(jobs))
    with terminal, contextlib.closing(run_jobs(jobs, arguments.jobs)) as results:
        for result in results:
            terminal.show(result)
            entries += result
    report = Report(tuple(entries))
    terminal.sum_up(report)
    if arguments.json:
        import json

        json.dump(report.as_dict(), sys.stdout)
        print()
    return report.exit_status


def _jobs(arguments: argparse.Namespace) -> "list[Job]":
    from normcheck.batch import jobs_for

    changes = {name: value for name, value in vars(arguments).items() if name in Options._fields}
    changes["flags"] = arguments.flags and " ".join(arguments.flags)
    if arguments.paths and arguments.command:
        raise UsageError("--command stands in place of a path. Give one or the other.")
    return jobs_for(arguments.paths, amended(Options(), changes))
