"""Judge ports as they stand, and say why one fails."""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from normcheck.cli.arguments import option_changes
from normcheck.common.errors import UsageError
from normcheck.config.options import PRECISIONS, Options
from normcheck.config.settings import Settings, find_settings, read_settings
from normcheck.config.settings_file import OWN_FILE
from normcheck.process import posix
from normcheck.suite.specs import op_names

if TYPE_CHECKING:
    from normcheck.pipeline.job import Job
    from normcheck.reports.report import Report

_EPILOG = """exit status:
  0 all conform, 1 one does not, 2 one could not be judged

examples:
  normcheck check norm.cpp Norm.java ports/
  normcheck check run.c --epsilon 1e-5
  normcheck check ops.c --call 'norm(out, x, weight, d)' --op OP
  normcheck check model.py --python .venv/bin/python --fuzz 1000
  normcheck check --junit report.xml      (the ports in normcheck.toml)
"""


def configure(parser: argparse.ArgumentParser) -> None:
    usual = Options()
    parser.usage = "%(prog)s [PATH ...] [options]"
    parser.epilog = _EPILOG
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file or a folder; by default the listed ports"
    )

    add = parser.add_argument_group("what to call").add_argument
    add("--op", help=f"{op_names()}; by default each that is found")
    add("--function", metavar="NAME", help="the function, method or class")
    add("--call", help="the roles, as in 'norm(out, x, weight, d)'")
    add("--command", help="a program that speaks the protocol, in place of a file")

    add = parser.add_argument_group("how the port departs from the spec").add_argument
    add("--epsilon", type=float, help="its fixed or default epsilon")
    add("--dtype", metavar="TYPE", help=f"judge it as {', '.join(PRECISIONS)}")
    add("--tolerance", type=float, metavar="ERROR", help="a flat absolute tolerance")
    add("--rank", type=int, metavar="N", help="the only rank that it takes")
    add("--variant", action="append", help="no-beta, no-gamma, one-plus-weight or in-place")
    add("--max-width", type=int, metavar="N", help="its largest width")
    add("--width-multiple", type=int, metavar="N", help="its widths are multiples of N")
    add("--width-power-of-two", action="store_true", default=None, help="it takes no other widths")

    add = parser.add_argument_group("which cases").add_argument
    add("--tier", help="core, or full (the default)")
    add("--select", action="append", metavar="PATTERN", help="only these ids, families or tags")
    add("--skip", action="append", metavar="PATTERN", help="all but these")
    add("--aliased", action="store_true", default=None, help="also call it with x as its out")
    add("--every-shape", action="store_true", default=None, help="run the costly cases too")
    add("--fuzz", type=int, metavar="N", help="add N fresh random cases")
    add("--seed", type=int, help="for --fuzz; by default a new one")
    add("--spec", metavar="DIR", help="your own specs")
    add("--cases", metavar="DIR", help="your own vectors")

    add = parser.add_argument_group("building and running").add_argument
    add("--flags", action="append", help="for the compiler: paths, libraries, sources")
    add("--python", metavar="PATH", help="the interpreter that has the port's packages")
    add("--import-module", action="store_true", default=None, help="load the whole file, or exit 2")
    add("--no-sandbox", action="store_true", default=None, help="let ports write and connect")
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
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    add("--html", type=Path, metavar="FILE", help="write one self-contained page")

    gate = parser.add_argument_group("settings")
    add = gate.add_mutually_exclusive_group().add_argument
    add("--config", type=Path, metavar="FILE", help="in place of the nearest normcheck.toml")
    add("--no-config", action="store_true", help="read no settings")
    add = gate.add_argument
    add(
        "--changed", action="store_true", help="the paths are changed files: check what they affect"
    )
    add(
        "--known-failures",
        dest="print_known",
        action="store_true",
        help="print the entries that record how the ports fail",
    )


@contextlib.contextmanager
def guard(words: Sequence[str]) -> Iterator[None]:
    """If the run stops early, replace the old report files, so CI cannot publish stale results."""
    try:
        yield
    except BaseException as stop:
        asked_for_help = isinstance(stop, SystemExit) and not stop.code
        if not asked_for_help:
            from normcheck.reports import destinations

            reason = str(stop) if isinstance(stop, Exception) else "it was interrupted"
            destinations.retract(destinations.named_in(words), reason)
        raise


def run(arguments: argparse.Namespace) -> int:
    from normcheck.pipeline.batch import run_jobs
    from normcheck.reports import destinations
    from normcheck.reports.report import Report
    from normcheck.reports.terminal import Terminal

    posix.require()
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"--jobs is {arguments.jobs}. Give 1 or more.")
    settings = _settings(arguments)
    jobs = _jobs(arguments, settings)
    files = {name: path for name in destinations.FORMATS if (path := getattr(arguments, name))}
    if files:
        destinations.vet(files, filter(None, [settings.file, *(job.path for job in jobs)]))
    findings = []
    stream = None if arguments.json else sys.stdout
    # In this order, as the terminal starts a thread, after which the jobs could not use forks.
    with run_jobs(jobs, arguments.jobs) as results, Terminal(stream, len(jobs)) as terminal:
        for result in results:
            terminal.show(result.candidates)
            findings.append(result)
    report = Report.of(findings)
    entries = report.candidates
    status = 0 if arguments.changed and not entries else report.exit_status
    if not entries:
        terminal.say("There is no port among these files.")
    terminal.sum_up(report)
    _offer_known_failures(arguments, settings, report)
    destinations.write(files, report)
    if os.environ.get("GITHUB_ACTIONS") == "true" and entries:
        from normcheck.reports import github

        github.publish(report, sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        from normcheck.reports.json_text import json_pieces

        sys.stdout.writelines(json_pieces(report, status))
    return status


def _settings(arguments: argparse.Namespace) -> Settings:
    if arguments.config:
        return read_settings(arguments.config)
    return Settings() if arguments.no_config else find_settings()


def _jobs(arguments: argparse.Namespace, settings: Settings) -> "list[Job]":
    from normcheck.pipeline.selection import Selection

    changes = option_changes(arguments)
    selection = Selection(settings, changes)
    if arguments.command is not None:
        if arguments.paths:
            raise UsageError("--command stands in place of a path. Give one or the other.")
        return selection.command()
    if arguments.changed:
        from normcheck.pipeline.changed_ports import changed_jobs

        nested = not (arguments.config or arguments.no_config)
        return changed_jobs(arguments.paths, settings, changes, nested)
    if arguments.paths:
        return selection.named(arguments.paths)
    if not settings.listings:
        raise UsageError(
            "there is nothing to check. Give a file or a folder, as in `normcheck check .`, or "
            f"list the ports in {settings.file or OWN_FILE}:\n\n"
            f'  [[{settings.port_table}]]\n  path = "src/norm.cpp"'
        )
    return selection.listed()


def _offer_known_failures(
    arguments: argparse.Namespace, settings: Settings, report: "Report"
) -> None:
    if not (arguments.print_known or (settings.listings and not report.conforms)):
        return
    from normcheck.reports.known_failures import render

    text = render(report, settings.port_table)
    if text and arguments.print_known:
        print(f"\n{text}", file=sys.stderr if arguments.json else sys.stdout)
    elif text and not arguments.json:
        print("\nTo accept these failures for now, --known-failures prints entries to paste.")
