"""What every runner that reads signatures with tree-sitter needs."""

from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

_DIVISIONS = ("/", "/=")


def parse(grammar: object, content: bytes) -> Node:
    """The root of the tree. `grammar` is what a grammar package's `language()` returns."""
    return Parser(Language(grammar)).parse(content).root_node


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def field_text(node: Node, field: str) -> str:
    return text(node.child_by_field_name(field))


def line(node: Node) -> int:
    return node.start_point[0] + 1


def descendants(node: Node | None) -> Iterator[Node]:
    """The node and all below it, in source order, however deeply they nest."""
    waiting = [node] if node else []
    while waiting:
        current = waiting.pop()
        yield current
        waiting += reversed(current.children)


def mentions(body: Node | None) -> frozenset[str]:
    """For `Function.mentions`."""
    return frozenset(text(node) for node in descendants(body) if _is_name(node))


def divisors(body: Node | None) -> frozenset[str]:
    """For `Function.divisors`."""
    signs = (node for node in descendants(body) if node.type in _DIVISIONS)
    return frozenset(name for sign in signs for name in mentions(sign.next_named_sibling))


def _is_name(node: Node) -> bool:
    return node.child_count == 0 and node.type.endswith("identifier")
