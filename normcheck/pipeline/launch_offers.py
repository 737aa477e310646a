"""Tries common launch configurations on a kernel with no launcher, and suggests one that fits."""

import math
import operator
import shlex
from collections.abc import Callable, Mapping

from normcheck.binder.launches import without_sizes
from normcheck.common.entries import Candidate, Error, Findings, LaunchWanted
from normcheck.common.phrases import listing
from normcheck.config.options import Options
from normcheck.toolkit.launches import split_call

_OF_ARITHMETIC = ("epsilon", "one-pass-variance", "low-precision", "sample-variance", "centring")
"""Prefixes of the kinds of fault that a wrong launch cannot cause."""
_OF_ANY_LAUNCH = ("toolchain", "build", "limit")
"""The stages of the errors that another launch would not cure."""
_AMPLE = (1024, -8)
"""A `_reach` good enough to end the search: widths up to 1,024, in multiples of 8.

A kernel with one thread per value, or with loads of eight values, has those limits at any launch.
"""


def with_a_launch(
    entry: Candidate,
    options: Options,
    check: Callable[[Options], Findings],
    command: Callable[[Options], str],
) -> Candidate:
    """Replace the entry's `LaunchWanted` with a launch to use, or with a request for one.

    `check` must return findings whose `passes_with` has been verified.
    """
    wanted = entry.error
    assert isinstance(wanted, LaunchWanted)
    options = options._replace(**wanted.changes)._replace(op=entry.op, function=None)
    tried: dict[str, Candidate] = {}
    for call in wanted.calls:  # The core tier is enough to choose by, and far quicker.
        judged = tried[call] = check(options._replace(call=call, tier=_tier(options))).candidates[0]
        if judged.error and judged.error.stage in _OF_ANY_LAUNCH:
            return entry._replace(error=judged.error)
        if _fits(judged) and all(map(operator.ge, _reach(judged), _AMPLE)):
            break

    def saying(words: str) -> Candidate:
        return entry._replace(error=Error(wanted.stage, f"{wanted.message} {words}"))

    call = max(tried, key=lambda call: (_fits(tried[call]), _reach(tried[call])))
    if _fits(tried[call]) and _tier(options) != options.tier:
        tried[call] = check(options._replace(call=call)).candidates[0]
    judged = tried[call]
    if not (_fits(judged) or (wanted.shows_races and _kind(judged) == "race")):
        return saying(_request(tried, call, Options(**wanted.changes)))
    whole = command(options._replace(call=call)._replace(**judged.passes_with))
    if judged.verdict != "pass" and not judged.passes_with:
        return saying(f"This launch shows a fault that another would not cure:\n{whole}")
    words = "It passes with the launch below. Make sure that it is the one you use."
    if judged.diagnosis:
        words += f" Without the other options: {judged.diagnosis.message}"
    changes = {"call": call, **wanted.changes, **judged.passes_with}
    return saying(words)._replace(passes_with=changes, passing_command=whole)


def _kind(judged: Candidate) -> str:
    return judged.diagnosis.kind if judged.diagnosis else ""


def _fits(judged: Candidate) -> bool:
    """Whether the kernel passes with this launch, or has a fault that no launch would cure."""
    kind = _kind(judged)
    # Wide loads are misaligned in rows of an odd width, whichever threads make them.
    is_of_odd_widths = kind == "misaligned" and judged.passed > judged.failed
    is_at_fault = is_of_odd_widths or kind.startswith(_OF_ARITHMETIC)
    return judged.verdict == "pass" or bool(judged.passes_with) or is_at_fault


def _tier(options: Options) -> str:
    return options.tier if options.select else "core"


def _reach(judged: Candidate) -> tuple[float, int]:
    """A sort key that is greater if the options that the port needs allow more widths."""
    limits = judged.passes_with
    return limits.get("max_width", math.inf), -limits.get("width_multiple", 1)


def _request(tried: Mapping[str, Candidate], best: str, options: Options) -> str:
    """Says what was tried, and asks for the launch. It prints no guess that could be pasted."""
    launches = listing(list(dict.fromkeys(split_call(call).sizes for call in tried)))
    seen = tried[best].error or tried[best].diagnosis or tried[best].smallest
    reason = (seen.message if seen else "it fails").partition("\n")[0].rstrip(".:")
    form = shlex.join([*options.words(), "--call", without_sizes(best)])
    return (
        f"It passes with none of {launches}. With {split_call(best).sizes}: {reason}."
        f" Give its launch, in terms of rows and d:\n{form}"
    )
