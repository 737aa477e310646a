"""A global that only `main` or a setter gives a value must not look like the port's fault."""

from collections.abc import Iterator

from tree_sitter import Node

from normcheck.common.errors import LoadError
from normcheck.toolkit.binding import Binding

from .. import syntax
from .declarations import Declarations, Routine, declared_name
from .signatures import Callee
from .usage import FILLING_METHODS

_ZEROS = ("", "0", "NULL", "nullptr", "((void*)0)", "__null")


def refuse_unset_variables(binding: Binding) -> None:
    callee: Callee = binding.function.native
    declarations = callee.declarations
    reach = declarations.reach(callee.routine)
    unset = {name for name in reach & declarations.variables.keys() if _is_zero(name, declarations)}
    if not unset:
        return
    readers = [callee.routine, *(one for one in declarations.routines if one.name in reach)]
    unset &= {name for one in readers for name in _globals_in(one, declarations)}
    # Code that tests a variable knows that it may be zero.
    unset -= {name for one in readers for name in _tested(one)}
    running = reach | _run_beforehand(binding, declarations)
    setters: dict[str, set[str]] = {name: set() for name in sorted(unset)}
    for routine in declarations.routines if unset else ():
        if not unset.isdisjoint(declarations.mentions(routine.body)):
            for name in unset & _written(routine) & _globals_in(routine, declarations):
                setters[name].add(routine.name)
    for name, functions in setters.items():
        if functions and functions.isdisjoint((callee.routine.name, *running)):
            raise LoadError(
                f"it reads the variable {name}, which only {min(functions)} sets, and that is not "
                "run. Give the variable a value, or add a wrapper that sets it."
            )


def _is_zero(name: str, declarations: Declarations) -> bool:
    return "".join(syntax.text(declarations.variables[name]).split()) in _ZEROS


def _run_beforehand(binding: Binding, declarations: Declarations) -> set[str]:
    """The functions that may run as the program starts, or as the object is made."""
    making = binding.instance.constructor.native if binding.instance else None
    names = {making.factory, making.set_up} if making else set()
    calls = (
        one for one in declarations.variables.values() if one and one.type != "initializer_list"
    )
    names.update(*map(declarations.mentions, calls))
    for routine in declarations.routines:
        attributes = (one for one in routine.node.children if one.type == "attribute_specifier")
        is_early = any("constructor" in syntax.text(one) for one in attributes)
        if is_early or routine.scope[-1:] == (routine.name,):
            names |= {routine.name, *declarations.mentions(routine.body)}
    return declarations.reach_from(names)


def _globals_in(routine: Routine, declarations: Declarations) -> frozenset[str]:
    """The names in its body that no parameter, local variable or field may hide."""
    nodes = syntax.descendants(routine.node)
    own = {
        declared_name(one) for node in nodes for one in node.children_by_field_name("declarator")
    }
    if declarations.class_at(routine.scope):
        own |= declarations.field_names
    names = (node for node in syntax.descendants(routine.body) if node.type == "identifier")
    return frozenset(map(syntax.text, names)) - own


def _tested(routine: Routine) -> Iterator[str]:
    for node in syntax.descendants(routine.body):
        if node.type in ("if_statement", "conditional_expression"):
            yield from syntax.mentions(node.child_by_field_name("condition"))


def _written(routine: Routine) -> set[str]:
    """With the config of `config.eps = 1`."""
    targets = filter(None, map(_target, syntax.descendants(routine.body)))
    return {syntax.text(target).partition(".")[0] for target in targets}


def _target(node: Node) -> Node | None:
    operator = syntax.field_text(node, "operator")
    match node.type:
        case "assignment_expression" | "update_expression":
            return node.named_children[0]
        case "pointer_expression" if operator == "&":  # As in scanf("%d", &n).
            return node.named_children[0]
        case "binary_expression" if operator == ">>":
            return node.named_children[-1]
        case "field_expression" if syntax.field_text(node, "field") in FILLING_METHODS:
            return node
    return None
