"""Reads a `Body` from a syntax tree. The grammars name their nodes alike enough for one reader."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from normcheck.toolkit.code import Body, Routine, Step
from normcheck.toolkit.naming import word_set

from .absence import absence_tests
from .body_names import DECLARATIONS, FIELD_VALUES, Names, Scope, in_field, is_name
from .syntax import descendants, field_text, text

_ASSIGNMENTS = word_set(
    "assignment_expression assignment_statement augmented_assignment_expression"
    " compound_assignment_expr"
)
_SETTING = _ASSIGNMENTS | DECLARATIONS | FIELD_VALUES
_COUNTING = word_set("update_expression inc_statement dec_statement")
_CALLS = word_set("call_expression method_invocation")
_CHOICES = word_set("if_statement if_expression conditional_expression ternary_expression")
_LOGIC = word_set("&& || ! ( )")
_FUNCTIONS = word_set("arrow_function function_expression")
# The fields of a struct are steps of their own.
_NOT_SOURCES = word_set("struct_expression keyed_element sizeof_expression")
_MEASURES = word_set("length len size cap shape")
_FILLING_METHODS = word_set("resize assign push_back push add set store fill get_or_init")
_FILLING_FUNCTIONS = word_set("memcpy memset fread fill copy iota Object.assign")


_NO_CLASS = Scope()


def routine_of(
    name: str, *nodes: Node, scope: Scope = _NO_CLASS, is_implicit: bool = False
) -> Routine:
    code = (name, nodes, scope)
    return Routine(name, partial(_read, *code), is_implicit, partial(_skim, *code))


def _nodes_and_names(
    own_name: str, roots: tuple[Node, ...], scope: Scope
) -> tuple[list[Node], Names]:
    nodes = [node for root in roots for node in descendants(root)]
    # The function's name in its own heading is not a call.
    heading = next((node for node in nodes if is_name(node) and text(node) == own_name), None)
    return nodes, Names([node for node in nodes if node != heading], scope)


def _skim(own_name: str, roots: tuple[Node, ...], scope: Scope) -> frozenset[str]:
    return _reads(*_nodes_and_names(own_name, roots, scope))


def _reads(nodes: list[Node], names: Names) -> frozenset[str]:
    caches = set()
    for node in (node for node in nodes if node.type in _SETTING):
        for target, value in _assignments(node):
            last = "".join(names.assigned_by(node, target)[-1:])
            is_whole = field_text(node, "operator") in ("", "=") and "[" not in text(target)
            if is_whole and last.startswith(".") and last not in names.within(value):
                caches.add(last)
    return frozenset(names.spelled.values()) - names.local - caches


def _read(own_name: str, roots: tuple[Node, ...], scope: Scope) -> Body:
    nodes, names = _nodes_and_names(own_name, roots, scope)
    steps: list[Step] = []
    assigned = [(names.path(place), place) for place in filter(None, map(_changed_by, nodes))]
    switches_on: set[str] = set()
    for node in nodes:
        for target, value in _assignments(node):
            path = names.assigned_by(node, target)
            assigned.append((path, target))
            if path:
                sources = frozenset(names.within(value, _is_no_source))
                steps.append(Step(path, sources, text(value).strip("(){} ") in sources))
                switches_on.update(path[-1:] if text(value) == "true" else ())
    conditions = (node.child_by_field_name("condition") for node in nodes if node.type in _CHOICES)
    tested = (operand for condition in conditions for operand in _tested(condition))
    unused = (node for node in nodes if node.type in _CALLS and _is_statement(node))
    return Body(
        _reads(nodes, names),
        names.not_local(path for path, _ in assigned),
        names.not_local(path for path, place in assigned if "[" not in text(place)),
        names.not_local(map(names.path, tested)),
        frozenset(switches_on) - names.local,
        tuple(steps),
        tuple(frozenset(names.within(call, _is_no_source)) for call in unused),
        frozenset(filter(None, absence_tests(nodes))),
    )


def _assignments(node: Node) -> list[tuple[Node, Node]]:
    """Each target, with the value that it gets."""
    if node.type in FIELD_VALUES:
        key = in_field(node, "property", "name") or node.named_children[:1]
        return [(key[0], node.named_children[-1])]
    if node.type not in _SETTING:
        return []
    targets = in_field(node, "declarator", "name", "left", "pattern")
    values = in_field(node, "value", "right")
    if len(values) == len(targets):
        return list(zip(targets, values, strict=True))
    return [(target, values[0]) for target in targets if values]


def _changed_by(node: Node) -> Node | None:
    """What the node may change without an assignment, as `scanf("%d", &n)` and `cin >> n` do."""
    if node.type in _COUNTING:
        return node.named_children[0]
    if node.type in ("pointer_expression", "unary_expression") and node.children[0].type == "&":
        return node.children[-1]
    if node.type == "binary_expression" and field_text(node, "operator") == ">>":
        return node.children[-1] if "cin" in field_text(node, "left") else None
    if node.type not in _CALLS:
        return None
    callee = node.child_by_field_name("function") or node
    arguments = [child for listed in in_field(node, "arguments") for child in listed.named_children]
    name = text(next(iter(in_field(callee, "field", "property", "name")), callee))
    if not _FILLING_FUNCTIONS.isdisjoint((name, text(callee))) and len(arguments) > 1:
        return arguments[0]
    return callee.children[0] if name in _FILLING_METHODS and callee.children else None


def _tested(condition: Node | None) -> Iterator[Node]:
    waiting = [condition] if condition else []
    while waiting:
        node = waiting.pop()
        if any(child.type in _LOGIC for child in node.children):
            waiting += node.named_children
        elif node.type != "binary_expression":
            yield from () if node.type in _CALLS and _has_arguments(node) else [node]
        elif any(map(_is_constant, node.named_children)):
            yield from (side for side in node.named_children if side.type != node.type)


def _has_arguments(call: Node) -> bool:
    return any(listed.named_children for listed in in_field(call, "arguments"))


def _is_constant(node: Node) -> bool:
    return not any(map(is_name, descendants(node)))


def _is_statement(call: Node) -> bool:
    return call.parent is not None and call.parent.type == "expression_statement"


def _is_no_source(node: Node) -> bool:
    """Whether the node passes on no contents: it takes a length, or only stores a function."""
    if node.type in _FUNCTIONS:
        return node.parent is not None and node.parent.type != "arguments"
    member = in_field(node, "field", "property", "function", "name")
    return node.type in _NOT_SOURCES or any(text(name) in _MEASURES for name in member)
