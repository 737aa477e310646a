"""Reads the call that `--call` gives. It is in Python's syntax, apart from a kernel's launch."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from normcheck.binder import names
from normcheck.binder.array_names import array_role, role_of
from normcheck.binder.calls import GRADIENT
from normcheck.binder.draft import CallDraft, Draft, Unbindable, opened
from normcheck.binder.interpretation import start_call
from normcheck.common.errors import UsageError
from normcheck.common.python_syntax import parse_module
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import SUM_GRADIENT, Role
from normcheck.toolkit.launches import split_call
from normcheck.toolkit.signature import Function, Kind

_ROLE_WORDS = {role.value: role for role in Role if role not in (Role.RECORD, Role.CONSTANT)}
_ROLE_WORDS |= {"nullptr": Role.NULL, "NULL": Role.NULL, "nil": Role.NULL, "None": Role.NULL}
_ROLE_WORDS |= {"B": Role.BATCH, "T": Role.STEPS, "N": Role.ROWS}
for _role_by_name in (Role.WEIGHT, Role.INPUT, Role.RESULT, Role.SAVED):
    del _ROLE_WORDS[_role_by_name.value]
_EXAMPLE = "Write it like --call 'norm(out, x, weight, d)'."


class WrittenCall(NamedTuple):
    name: str
    """The function's name, qualified as far as the user wrote it."""
    call: ast.Call
    constructor: ast.Call | None
    results: Sequence[str] = ()
    """The names on the left of `=`, one for each part of the result."""
    forward: "WrittenCall | None" = None

    @property
    def function(self) -> str:
        """The name of the function that gets the verdict."""
        if not self.forward:
            return self.name
        scope = self.forward.name.rpartition(".")[0] if "." not in self.name else ""
        return self.forward.name if self.name == GRADIENT else f"{scope}.{self.name}".lstrip(".")


def parse_call(text: str) -> WrittenCall:
    try:
        statements = parse_module(split_call(text.strip()).plain.replace("::", ".")).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        statements = []
    if not 1 <= len(statements) <= 2:
        raise UsageError(f"--call {text!r} cannot be read. {_EXAMPLE}")
    *forward, last = (_statement(statement, text) for statement in statements)
    return last._replace(forward=next(iter(forward), None))


def _statement(statement: ast.stmt, text: str) -> WrittenCall:
    match statement:
        case ast.Expr(ast.Call() as call):
            return _written(call)
        case ast.Assign([ast.Tuple(results)], ast.Call() as call):
            return _written(call)._replace(results=list(map(ast.unparse, results)))
        case ast.Assign(_, ast.Call() as call):
            return _written(call)
    raise UsageError(f"--call {text!r} has no arguments. {_EXAMPLE}")


def _written(call: ast.Call) -> WrittenCall:
    target = call.func
    if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Call):
        return WrittenCall(f"{ast.unparse(target.value.func)}.{target.attr}", call, target.value)
    return WrittenCall(ast.unparse(target), call, None)


def follow_call(written: WrittenCall, function: Function, spec: Spec) -> CallDraft:
    """A draft with the roles that the user wrote. The constructor may be left to be inferred."""
    call = start_call(function, spec, written.results)
    function = call.function
    _fill(call.arguments, written.call.args, _keywords(written.call), spec)
    if function.owner and written.constructor:
        problem = Unbindable("belongs to a class that has no constructor to call")
        for constructor in function.owner.constructors:
            drafts = [Draft(parameter) for parameter in constructor.parameters]
            keywords = _keywords(written.constructor)
            own = {draft.name for draft in drafts[len(written.constructor.args) :]}
            fields = [Draft(field) for field in function.owner.fields]
            by_name = {field.name.lstrip("#"): field for field in fields}
            assigned = [by_name[name] for name in keywords if name in by_name.keys() - own]
            try:
                for field in assigned:
                    _give(field, keywords.pop(field.name.lstrip("#")), spec)
                _fill(drafts, written.constructor.args, keywords, spec)
            except Unbindable as failure:
                problem = Unbindable(f"belongs to a class whose constructor {failure}")
                continue
            call.constructor, call.constructor_arguments = constructor, drafts
            call.assignments = assigned
            break
        else:
            raise problem
    outputs = [draft for draft in call.arguments if draft.role is Role.OUT]
    for draft in outputs[1:2] if spec.calling.gradient_of else ():
        draft.role = Role.RESULT  # A second dx is the gradient of a fused add's residual.
    leading = [draft for draft in opened(call.arguments) if draft.role in (Role.BATCH, Role.STEPS)]
    if len(leading) == 1:
        leading[0].role = Role.ROWS
    return call


def _keywords(call: ast.Call) -> dict[str, ast.expr]:
    return {keyword.arg or "**": keyword.value for keyword in call.keywords}


def _fill(
    drafts: list[Draft], positional: list[ast.expr], keywords: dict[str, ast.expr], spec: Spec
) -> None:
    if len(positional) > len(drafts):
        raise Unbindable(f"takes {len(drafts)} arguments, not {len(positional)}")
    if unknown := keywords.keys() - {draft.name for draft in drafts[len(positional) :]}:
        raise Unbindable(f"has no {min(unknown)} to set")
    for position, draft in enumerate(drafts):
        value = positional[position] if position < len(positional) else keywords.get(draft.name)
        _give(draft, value or ast.Name(Role.DEFAULT.value), spec)


def _give(draft: Draft, value: ast.expr, spec: Spec) -> None:
    text = ast.unparse(value)
    if isinstance(value, ast.Dict) and (draft.kind is Kind.RECORD or draft.type.tensor):
        keys = (ast.unparse(key).strip("'") if key else "**" for key in value.keys)
        fields = dict(zip(keys, value.values, strict=True))
        if tensor := draft.type.tensor:  # Its sizes follow from its data.
            _give(draft, fields.get(tensor.data.name, ast.Name(Role.DEFAULT.value)), spec)
        else:
            draft.role, structure = Role.RECORD, draft.type.structure
            for field in draft.fields if structure and structure.is_remade else ():
                field.has_default = True  # It stays zero, or as its constructor has set it.
            _fill(draft.fields, [], fields, spec)
    elif isinstance(value, ast.Call) and ast.unparse(value.func) in (
        Role.OFFSET.value,
        Role.STRIDE.value,
        Role.BATCH_STRIDE.value,
        Role.INCREMENT.value,
    ):
        arrays = [_role(ast.unparse(array), draft, spec) for array in value.args]
        draft.role, draft.shifts = (
            Role(ast.unparse(value.func)),
            tuple(array or role.value for role, array in arrays),
        )
    elif isinstance(value, ast.Call) and ast.unparse(value.func) == Role.SAVED.value:
        draft.role, draft.array = Role.SAVED, "".join(map(ast.unparse, value.args))
    elif text.lower() in ("true", "false"):
        draft.fix(text.lower() == "true", Kind.BOOLEAN)
    elif text.lstrip("-")[:1].isdigit():
        try:
            draft.fix(float(text), Kind.INTEGER if text.lstrip("-").isdigit() else Kind.REAL)
        except ValueError:
            raise Unbindable(f"cannot be given {text}, which is not a plain number") from None
    else:
        draft.role, draft.array = _role(text, draft, spec)
        if draft.role is Role.DEFAULT and not draft.has_default:
            raise Unbindable(f"needs an argument for {draft.name}")


def _role(word: str, draft: Draft, spec: Spec) -> tuple[Role, str]:
    if word in (*spec.input_names, *spec.outputs, *spec.calling.saved):
        return role_of(word, spec)
    if word == Role.OUT.value:
        return role_of(spec.primary_output, spec)
    if word == SUM_GRADIENT and spec.calling.gradient_of:
        return Role.SCRATCH, word
    if word in _ROLE_WORDS and not (word in ("offset", "B") and draft.kind is Kind.ARRAY):
        return _ROLE_WORDS[word], ""
    if names.is_epsilon(word):
        return Role.EPSILON, ""
    for derived in (other for other in spec.others.values() if other.base is spec):
        if word in derived.calling.gradient_of and draft.has_default:
            return Role.DEFAULT, ""  # In a struct that the backward pass takes too, and fills.
    array = array_role(word, spec) if word.isidentifier() else None
    if array and array[0] is not Role.DEFAULT and draft.kind is not Kind.INTEGER:
        return array
    if size := names.size_role(word) or (Role.WIDTH if word in names.EITHER_SIZE else None):
        return size, ""
    outputs = list(spec.outputs) if spec.is_derived else [Role.OUT.value]
    known = ", ".join((*spec.input_names, *spec.weight_names, "epsilon", *outputs, "d", "rows"))
    raise Unbindable(f"cannot be given {word} as {spec.op}", f"The usual roles are {known}.")
