"""Fields that it is no use to assign, as other code has already derived something from them."""

from collections.abc import Iterator

from tree_sitter import Node

from .. import syntax
from .declarations import Member, children
from .reach import Reach
from .uses import written_name


def sources_of_other_fields(declared: Member, reach: Reach) -> set[str]:
    """`reach` is of a method of the class. What the method does itself is done at each call."""
    used = {key for field in reach.fields for key in field.keys} & reach.keys
    members = (one for holder in declared.file.lineage(declared) for one in holder.members)
    called_when_made = {key for one in declared.all("constructor") for key in one.uses.keys}
    sources: set[str] = set()
    for member in members:
        if member.sort == "method" and used & member.uses.writes and used & _raised_flags(member):
            sources |= member.uses.writes  # As in `bias = given; hasBias = true;`.
        runs_at_each_call = member.sort == "method" and member in reach.members
        if member.sort != "type" and not runs_at_each_call and used & member.uses.names:
            flows = list(_flows(member.node, used))
            found = {source for field in used for source in _sources(field, flows)}
            # A training step may mix the weights up with each other, but it is never run.
            is_never_run = member.sort == "method" and member.keys.isdisjoint(called_when_made)
            sources |= found - used if is_never_run else found
    return sources


def _raised_flags(method: Member) -> set[str]:
    nodes = syntax.descendants(method.body)
    assignments = (node for node in nodes if node.type == "assignment_expression")
    return {written_name(one.children[0]) for one in assignments if children(one, "true")}


def _sources(field: str, flows: list[tuple[str, set[str]]]) -> set[str]:
    """Followed through local variables."""
    found = {field}
    while more := {name for target, read in flows if target in found for name in read} - found:
        found |= more
    return found - {field}


def _flows(code: Node, used: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each variable that may be written, and the names that its new value may come from."""
    for node in syntax.descendants(code):
        match node.type:
            case "assignment_expression":
                yield written_name(node.children[0]), _read(node.child_by_field_name("right"))
            case "variable_declarator" | "enhanced_for_statement":
                yield syntax.field_text(node, "name"), _read(node.child_by_field_name("value"))
            case "expression_statement" if children(node, "method_invocation"):
                # As in System.arraycopy, which fills one of its arguments from another.
                names = _read(node)
                yield from ((target, names - used) for target in names & used)


def _read(value: Node | None) -> set[str]:
    """The names whose contents it depends on. An array's length is not its contents."""
    names = (node for node in syntax.descendants(value) if node.type == "identifier")
    return {syntax.text(name) for name in names if not _is_only_measured(name)}


def _is_only_measured(name: Node) -> bool:
    access = name.parent
    if access and access.child_by_field_name("field") == name:
        access = access.parent
    return access is not None and syntax.field_text(access, "field") == "length"
