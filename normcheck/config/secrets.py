"""Which variables are withheld from ports and compilers, as reports get published."""

import os

from normcheck.config.options import Options

_SECRET_WORDS = ("TOKEN", "SECRET", "KEY", "PASSWORD", "CREDENTIAL")


def passed_on(options: Options) -> dict[str, str]:
    """The variables of this process that users' code may see."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in options.env or not any(word in name.upper() for word in _SECRET_WORDS)
    }
