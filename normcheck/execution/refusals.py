"""What is said of the things that confinement refused a port."""

from collections.abc import Collection

from normcheck.common.phrases import listing

_MOST_SHOWN = 2


def refused(refusals: Collection[str]) -> str:
    return f"it was not allowed to {listing(list(dict.fromkeys(refusals)), _MOST_SHOWN)}"


def refusal_advice(refusals: Collection[str]) -> str:
    """Sentences to add to an error, or nothing."""
    cure = "If that is safe, --no-sandbox allows it."
    return f" Ports are confined, and {refused(refusals)}. {cure}" if refusals else ""
