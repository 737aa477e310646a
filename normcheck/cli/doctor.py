"""Show the confinement in force, list the toolchains, and check an example with each."""

import argparse
from importlib.util import find_spec

from normcheck import __version__
from normcheck.common.entries import Candidate
from normcheck.config.options import Options

_UNCONFINED = (
    "this system offers none that works, so of a file's own start-up code only definitions, "
    "imports and plain constants run. --no-sandbox runs all of it."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """exit status:
  0 if each toolchain that is installed works, else 2

example:
  CXX=clang++ normcheck doctor
"""


def run(arguments: argparse.Namespace) -> int:
    from normcheck.pipeline.batch import run_jobs
    from normcheck.pipeline.job import Job
    from normcheck.process import confinement, posix
    from normcheck.toolkit import plugins

    posix.require()
    examples = {language.title: language.example for language in plugins.languages()}
    if find_spec("triton") and find_spec("torch"):
        examples["Triton"] = "frameworks/triton_rms_norm.py"
    jobs = [Job(str(plugins.folder("examples") / name), Options()) for name in examples.values()]
    print(f"normcheck {__version__}")
    backend = confinement.backend()
    state, text = ("ok", backend.describe()) if backend else ("missing", _UNCONFINED)
    _say(state, "confinement", text)
    states = []
    with run_jobs(jobs) as results:
        for (title, example), findings in zip(examples.items(), results, strict=True):
            states.append(_report(title, example, findings.candidates[0]))
    return 2 if "broken" in states else 0


def _report(title: str, example: str, entry: Candidate) -> str:
    """Print the state of one toolchain, and return it."""
    from normcheck.reports.layout import plain_text

    if entry.verdict == "pass":
        state, text = "ok", f"{entry.toolchain}; {example} passes"
    elif entry.error and entry.error.stage == "toolchain":
        state, text = "missing", entry.error.message
    else:
        state, text = "broken", f"{example} does not pass"
    _say(state, title, text)
    if state == "broken":
        print(plain_text([entry]))
    return state


def _say(state: str, subject: str, text: str) -> None:
    from normcheck.reports.layout import terminal_width, wrapped

    margin = f"{state:9}{subject:12}"
    print(margin + wrapped(text, terminal_width(), " " * len(margin)).lstrip())
