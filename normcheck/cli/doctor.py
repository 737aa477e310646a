"""List the toolchains that were found, and check an example with each."""

import argparse

from normcheck import __version__
from normcheck.config.options import Options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """exit status:
  0 if each toolchain that is installed works, else 2

example:
  CXX=clang++ normcheck doctor
"""


def run(arguments: argparse.Namespace) -> int:
    from normcheck.pipeline.batch import run_jobs
    from normcheck.pipeline.job import Job
    from normcheck.reports.layout import plain_text, terminal_width, wrapped
    from normcheck.toolkit import plugins

    languages = plugins.languages()
    jobs = [Job(str(plugins.folder("examples") / one.example), Options()) for one in languages]
    print(f"normcheck {__version__}")
    status = 0
    for language, (entry, *_) in zip(languages, run_jobs(jobs), strict=True):
        if entry.verdict == "pass":
            state, text = "ok", f"{entry.toolchain}; {language.example} passes"
        elif entry.error and entry.error.stage == "toolchain":
            state, text = "missing", entry.error.message
        else:
            state, text, status = "broken", f"{language.example} does not pass", 2
        margin = f"{state:9}{language.title:12}"
        print(margin + wrapped(text, terminal_width(), " " * len(margin)).lstrip())
        if state == "broken":
            print(plain_text([entry]))
    return status
