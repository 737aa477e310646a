"""The report as JSON. `spec/schemas/report.schema.json` describes it."""

import json
from collections.abc import Iterator

from normcheck.reports.report import Report


def json_pieces(report: Report, exit_status: int) -> Iterator[str]:
    """A line for each entry, made one at a time, as the whole may be many megabytes."""
    head = {**Report(()).as_dict(), "exit_status": exit_status}
    del head["candidates"]
    yield json.dumps(head).removesuffix("}") + ', "candidates": ['
    separator = "\n"
    for entry in report.candidates:
        (fields,) = Report((entry,)).as_dict()["candidates"]
        # The same JSON, but no CI server finds a command in it.
        yield separator + json.dumps(fields).replace("##", "#\\u0023")
        separator = ",\n"
    yield "\n]}\n"
