"""Changes to a file's text that leave every line where it was."""

from tree_sitter import Node


class Edits:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._changes: list[tuple[int, int, str, str]] = []

    def splice(self, start: int, end: int, first: str = "", last: str = "") -> None:
        """Put `first` where the range began and `last` where it ended. Edits within it lapse."""
        self._changes.append((start, end, first, last))

    def replace(self, node: Node, new: str = " ") -> None:
        self.splice(node.start_byte, node.end_byte, new)

    def insert(self, position: int, new: str) -> None:
        self.splice(position, position, new)

    def result(self) -> str:
        pieces, position = [], 0
        ordered = sorted(self._changes, key=lambda one: (one[0], one[1] > one[0], -one[1]))
        for start, end, first, last in ordered:
            if start >= position:
                lines = "\n" * self._content.count(b"\n", start, end)
                pieces += [self._content[position:start], (first + lines + last).encode()]
                position = end
        return b"".join([*pieces, self._content[position:]]).decode(errors="replace")
