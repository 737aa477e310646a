"""The user's --flags, sorted by the step that needs them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .dialects import SOURCES

_INCLUDE_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter")
_LINK_OPTIONS = ("-l", "-L", "-Wl,", "-Xlinker", "-framework")
_TARGET_OPTIONS = ("-m32", "-m64", "-stdlib=", "--target", "-target", "-arch", "--sysroot")
_WITH_A_VALUE = frozenset(
    (*_INCLUDE_OPTIONS, *_LINK_OPTIONS, "-D", "-U", "-include", "-imacros", "-isysroot")
) | {"--sysroot", "-target", "-arch", "-Xclang", "-Xpreprocessor", "-mllvm", "--param", "-x"}


class Flags:
    def __init__(self, words: Sequence[str], folder: Path) -> None:
        self.compiling: list[str] = []
        self.linking: list[str] = []
        self.target: list[str] = []
        """Those that the harness must share with the port, to be linked with it."""
        self.sources: list[Path] = []
        self.include_folders: list[Path] = []
        self.library_folders: list[Path] = []
        self.libraries: list[str] = []
        self.files: list[Path] = []
        """Objects, libraries and files of more flags."""
        for option in _options(words):
            self._add(option, folder)

    def _add(self, option: list[str], folder: Path) -> None:
        word, whole = option[0], "".join(option)
        if word.startswith("@"):
            self.files.append(folder / word[1:])
        elif not word.startswith("-"):
            is_source = Path(word).suffix in SOURCES
            (self.sources if is_source else self.files).append(folder / word)
            self.linking += [] if is_source else [str(folder / word)]
            return
        if word.startswith("-L"):
            self.library_folders.append(folder / whole[2:])
        elif word.startswith("-l"):
            self.libraries.append(whole[2:])
        elif word.startswith("-Wl,"):
            self.files += [folder / part for part in word.split(",")[1:] if part.endswith(".a")]
        self.include_folders += [
            folder / whole.removeprefix(name) for name in _INCLUDE_OPTIONS if word.startswith(name)
        ]
        if word.startswith(_TARGET_OPTIONS):
            self.target += option
        if not word.startswith(_LINK_OPTIONS):
            self.compiling += option
        if word != "-x":
            self.linking += option


def _options(words: Sequence[str]) -> Iterator[list[str]]:
    """Each option, with its value where that is a word of its own."""
    rest = iter(words)
    for word in rest:
        yield [word, next(rest, "")] if word in _WITH_A_VALUE else [word]
