"""Reads a `<<<...>>>` of the file, in terms of the kernel's own sizes."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from .. import syntax
from ..c_family.declarations import declared_name, routine_in
from ..c_family.resolver import template_parameters

_NAME = re.compile(r"(?<![\w.:])[A-Za-z_]\w*(\.[xyz]\b)?")
_ALWAYS_KNOWN = frozenset((
    "dim3", "sizeof", "min", "max", "std", "float", "double", "half", "__half", "__nv_bfloat16",
    "int", "unsigned", "size_t", "static_cast", "true", "false", "long", "nv_bfloat16", "ceil",
    "ceilf", "uint32_t", "int32_t", "int64_t",
))  # fmt: skip
_BRANCHES = ("if_statement", "switch_statement")
_CHANGES = ("assignment_expression", "update_expression")
_DEEPEST = 8


class _Unknown(Exception):
    pass


def launch_text(template_arguments: Sequence[str], sizes: Sequence[str]) -> str:
    """`sizes` are the grid, the block and the bytes of shared memory, which may be empty."""
    given = f"<{', '.join(template_arguments)}>" if template_arguments else ""
    return f"{given}<<<{', '.join(size for size in sizes if size not in ('', '0'))}>>>"


class Site:
    """A launch in the file, if there is one, with the variables and macros that it can see."""

    def __init__(self, call: Node | None, root: Node, sizes: Mapping[int, str]) -> None:
        def listed(parent: Node | None, kind: str) -> list[str]:
            node = next((one for one in syntax.descendants(parent) if one.type == kind), None)
            items = node.named_children if node else []
            return [syntax.text(item) for item in items if item.type != "comment"]

        self.configuration = listed(call, "kernel_call_syntax")
        callee = call and call.child_by_field_name("function")
        self.template_arguments = listed(callee, "template_argument_list")
        arguments = listed(call and call.child_by_field_name("arguments"), "argument_list")
        self._sizes = {arguments[at]: word for at, word in sizes.items() if arguments[at:]}
        self._call, self._root = call, root
        self._known = _ALWAYS_KNOWN | set(_arithmetic_helpers(root))
        is_square = len(self._sizes) < len(sizes)  # One variable then stands for two sizes.
        is_in_a_branch = any(node.type in _BRANCHES for node in _enclosing(call))
        self._is_for_all_sizes = not (is_square or is_in_a_branch)

    @functools.cached_property
    def _values(self) -> dict[str, str]:
        open_types = dict.fromkeys(_open_types(self._call), "float")
        return {**open_types, **_definitions(self._call, self._root)}

    def launch(self, grid: str) -> str | None:
        """None if a part cannot be read, or it may be for only some sizes. `grid` may be known."""
        given, sizes = map(self.all_spelled, (self.template_arguments, self.configuration[:3]))
        if not (sizes and self._is_for_all_sizes):
            return None
        if grid and not re.search(r"\bd\b", sizes[0]):
            sizes[0] = grid
        return launch_text(given, sizes) if all((*given, *sizes)) else None

    def all_spelled(self, expressions: list[str]) -> list[str]:
        return [self.spelled(at, expressions) for at in range(len(expressions))]

    def spelled(self, at: int, expressions: list[str]) -> str:
        """In terms of the sizes and of numbers. Empty if it cannot be."""
        try:
            text = self._expanded(expressions[at], 0) if expressions[at:] else ""
        except _Unknown:
            return ""
        return re.sub(r"^dim3\((\w+)\)$", r"\1", " ".join(text.split()))

    def _expanded(self, text: str, depth: int) -> str:
        if depth > _DEEPEST:
            raise _Unknown
        sizes = sorted((size for size in self._sizes if _NAME.search(size)), key=len, reverse=True)
        patterns = (*(rf"(?<![\w.]){re.escape(size)}(?!\w)" for size in sizes), _NAME.pattern)

        def meaning(found: re.Match[str]) -> str:
            name, axis = found[0].removesuffix(found[1] or ""), found[1] or ""
            if found[0] in self._sizes or name in self._known:
                return self._sizes.get(found[0], name)
            if name not in self._values:
                raise _Unknown
            value = self._expanded(self._values[name], depth + 1)
            is_whole = found[0] == text or re.fullmatch(r"\w+(\([^()]*\))?", value)
            return (value if is_whole else f"({value})") + axis

        return re.sub("|".join(patterns), meaning, text)


def _enclosing(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def _arithmetic_helpers(root: Node) -> Iterator[str]:
    """The global functions of sizes, such as `ceil_div`."""
    for node in root.named_children:
        definition = node.named_children[-1] if node.type == "template_declaration" else node
        routine = routine_in(definition)
        if routine and routine.body and routine.parameters and not routine.has("__global__"):
            yield routine.name


def _open_types(call: Node | None) -> Iterator[str]:
    """The element types of a launcher that is a template."""
    yield "scalar_t"
    for node in (node for node in _enclosing(call) if node.type == "template_declaration"):
        parameters = template_parameters(node.child_by_field_name("parameters"))
        yield from (parameter.name for parameter in parameters if parameter.is_type)


def _definitions(call: Node | None, root: Node) -> dict[str, str]:
    """The value of each macro and unchanged variable before the call. The nearest one wins."""
    enclosing = {root, *_enclosing(call)}
    values = {}
    for node in _nodes_that_set_names(root) if call else ():
        if call and node.start_byte > call.start_byte:
            break
        if node.type == "preproc_def":
            value = re.split(r"/[/*]", syntax.field_text(node, "value"))[0]
            values[syntax.field_text(node, "name")] = value.strip()
        elif node.type == "declaration" and node.parent in enclosing:
            for declarator in node.children_by_field_name("declarator"):
                if value := _initial_value(syntax.field_text(node, "type"), declarator):
                    values[declared_name(declarator)] = value
        elif node.type in _CHANGES:
            changed = syntax.text(node.named_children[0])
            values.pop(changed.partition(".")[0], None)
    return values


@functools.lru_cache(maxsize=1)  # A file may have hundreds of launches.
def _nodes_that_set_names(root: Node) -> list[Node]:
    kinds = {"preproc_def", "declaration", *_CHANGES}
    return [node for node in syntax.descendants(root) if node.type in kinds]


def _initial_value(type: str, declarator: Node) -> str:
    """`dim3 grid(rows);` is parsed as the declaration of a function."""
    value = declarator.child_by_field_name("value") or declarator.child_by_field_name("parameters")
    if value is None or not value.type.endswith("_list"):
        return syntax.text(value)
    inside = syntax.text(value)[1:-1]
    return f"dim3({inside})" if type == "dim3" else inside
