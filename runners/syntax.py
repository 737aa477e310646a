"""What every runner that reads signatures with tree-sitter needs."""

import re
from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

_DIVISIONS = ("/", "/=")
_RESULTS = ("return_statement", "tuple_expression", "call_expression")
_BUNDLES = ("tuple_expression", "expression_list", "initializer_list", "array_initializer")
_MAKER = re.compile(r"(tuple|pair|\btie|\bof|\basList)$")
_TENSOR_MAKER = re.compile(r"(?i)(tensor|matrix)(\W*(new|of|from\w*))?$")
_SCOPE = re.compile(r"\bscope$")
"""Rust's `thread::scope` returns what its closure does."""
_SIZE = re.compile(r"(?i)shape|dims?$|size$|rows$|cols$|^.$")
_CONVERSIONS = frozenset({"std", "move", "clone", "to_vec"})


def parse(grammar: object, content: bytes) -> Node:
    """The root of the tree. `grammar` is what a grammar package's `language()` returns."""
    return Parser(Language(grammar)).parse(content).root_node


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def field_text(node: Node, field: str) -> str:
    return text(node.child_by_field_name(field))


def line(node: Node) -> int:
    return node.start_point[0] + 1


def lines(node: Node) -> range:
    return range(line(node), node.end_point[0] + 2)


def descendants(node: Node | None) -> Iterator[Node]:
    """The node and all below it, in source order, however deeply they nest."""
    waiting = [node] if node else []
    while waiting:
        current = waiting.pop()
        yield current
        waiting += reversed(current.children)


def descendants_holding(node: Node, wanted: re.Pattern[bytes]) -> Iterator[Node]:
    """Those of `descendants` whose text holds `wanted`. It passes quickly over the others."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if wanted.search(current.text or b""):
            yield current
            waiting += reversed(current.children)


def mentions(body: Node | None) -> frozenset[str]:
    """The names in a body. See `Function.mentions`."""
    return frozenset(text(node) for node in descendants(body) if _is_name(node))


def divisors(body: Node | None) -> frozenset[str]:
    """The names that a body divides by. See `Function.divisors`."""
    signs = (node for node in descendants(body) if node.type in _DIVISIONS)
    return frozenset(name for sign in signs for name in mentions(sign.next_named_sibling))


def members(body: Node | None) -> tuple[tuple[int | str, str], ...]:
    """For `Function.members`: the variables of the tuple or the list in its last statement."""
    last = _last_statement(body)
    bundles = filter(_is_bundle, descendants(last if last and last.type in _RESULTS else None))
    parts = next((bundle.named_children for bundle in bundles), [])
    names = (_variables_in(part) for part in parts if "comment" not in part.type)
    return tuple((at, min(own) if len(own) == 1 else "") for at, own in enumerate(names))


def result_name(body: Node | None) -> str:
    """For `Function.result_name`."""
    last = _last_statement(body)
    while last and last.type in ("return_statement", "expression_list") and last.named_children:
        last = last.named_children[0] if last.named_child_count == 1 else None
    return text(last) if last and _is_name(last) else ""


def _last_statement(body: Node | None) -> Node | None:
    statements = (
        [node for node in body.named_children if "comment" not in node.type] if body else []
    )
    last = statements[-1] if statements else None
    if last and last.type == "call_expression" and _SCOPE.search(field_text(last, "function")):
        closures = (node for node in descendants(last) if node.type == "closure_expression")
        return _last_statement(next((each.child_by_field_name("body") for each in closures), None))
    return _last_statement(last) if last and last.type == "statement_list" else last


def _variables_in(part: Node) -> frozenset[str]:
    """The names that a result is made of. `Tensor::new(dx, shape)` is made of `dx`."""
    given = part.child_by_field_name("arguments")
    if given and _TENSOR_MAKER.search(text(part)[: given.start_byte - part.start_byte]):
        bare = (text(argument) for argument in given.named_children if _is_name(argument))
        return frozenset(name for name in bare if not _SIZE.search(name))
    return mentions(part) - _CONVERSIONS


def _is_bundle(node: Node) -> bool:
    maker = text(node.prev_sibling) if node.type == "argument_list" else ""
    return node.named_child_count > 1 and (node.type in _BUNDLES or bool(_MAKER.search(maker)))


def _is_name(node: Node) -> bool:
    return node.child_count == 0 and node.type.endswith("identifier")
