"""Which members of a returned tuple, dictionary or object may be the output."""

import ast
import copy
from collections.abc import Collection, Mapping

from .casts import CONVERSIONS
from .harness.inspection import base_name, last_name

_BUNDLES = ast.Tuple | ast.Dict
_RESHAPING = (
    *("astype", "to", "float", "tolist", "item", "copy", "detach", "contiguous"),
    *("reshape", "view", "squeeze", "ravel", "flatten"),
)
_ROOTS = ("sqrt", "rsqrt")
Outputs = tuple[tuple[int | str, str], ...]
"""The place or key of each member, with its name."""


def result_name(function: ast.AST) -> str:
    """For `Function.result_name`."""
    match function:
        case ast.FunctionDef(body=[*_, ast.Return(ast.Name(name))]):
            return name
    return ""


def returns_nothing(function: ast.AST) -> bool:
    """Whether it has no `return` with a value, and no decorator that may supply one."""
    is_plain = isinstance(function, ast.FunctionDef) and not function.decorator_list
    values = (node.value for node in ast.walk(function) if isinstance(node, ast.Return))
    return is_plain and not any(values)


def returned_members(function: ast.AST) -> tuple[Outputs, Outputs]:
    """The returned members that may be the output, and the others.

    The output is computed from every input and weight. In `return xhat, y`, only y is.
    """
    nodes = list(ast.walk(function))
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    returned += [function.body] if isinstance(function, ast.Lambda) else []
    choices = (
        [result.body, result.orelse] if isinstance(result, ast.IfExp) else [result]
        for result in returned
    )
    layouts = [members for values in choices for value in values if (members := _members(value))]
    if not layouts:
        return (), ()
    sources = {node.arg: {node.arg} for node in nodes if isinstance(node, ast.arg)}
    bundles: set[str] = set()
    for node in sorted((n for n in nodes if isinstance(n, ast.stmt)), key=lambda n: n.lineno):
        for target, value in _flows(node):
            known = sources.setdefault(target, set())
            known |= _sources_of(value, sources)
            if isinstance(value, _BUNDLES):
                bundles.add(target)
    # Of two returns with different layouts, only what holds for both can be told.
    fullest = [_fullest(members, sources, bundles) for members in layouts]
    is_alone = len(layouts) == 1  # Another return may name the same statistic otherwise.
    named = [[(key, _name(key, members[key], is_alone)) for key in members] for members in layouts]
    likely = (pair for pair in named[0] if all(pair[0] in keys for keys in fullest))
    longest = [pairs for pairs in named if len(pairs) == max(map(len, named))]
    # One return may give a variable where another gives an expression.
    settled = dict(longest[0]) | {key: name for pairs in longest for key, name in pairs if name}
    others = (
        (key, name)
        for key, name in settled.items()
        if all(dict(pairs).get(key, name) == name for pairs in named if pairs not in longest)
        and all(dict(pairs).get(key, name) in (name, "") for pairs in longest)
        and not any(key in keys for keys in fullest)
        and not any(isinstance(members.get(key), ast.Constant) for members in layouts)
    )
    return tuple(likely), tuple(others)


def inner_members(function: ast.AST) -> tuple[tuple[int | str, int | str, str], ...]:
    """See `Function.inner_members`. As in `return dx, {"gamma": ...}`, or in a variable for it."""
    nodes = list(ast.walk(function))
    bundles: dict[str, dict[int | str, ast.expr]] = {}
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Dict() | ast.Tuple() as value):
                bundles.setdefault(name, {}).update(_members(value))
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str(key)))], value):
                bundles.setdefault(name, {})[key] = value
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    found = []
    for place, member in _members(returned[0]).items() if len(returned) == 1 else ():
        is_written_out = isinstance(member, _BUNDLES)
        parts = _members(member) if is_written_out else bundles.get(getattr(member, "id", ""), {})
        found += [(place, inner, _name(inner, part)) for inner, part in parts.items()]
    return tuple(found)


def in_order(*groups: Outputs) -> Outputs:
    members = [member for group in groups for member in group]
    return tuple(sorted(members, key=lambda member: member[0] if isinstance(member[0], int) else 0))


def deciding_function(
    function: ast.AST, others: Collection[ast.AST], classes: Mapping[str, ast.ClassDef]
) -> ast.AST:
    """The function itself, or the one in `others` whose result it merely returns.

    Of several, as in a `forward` with one for each branch, it is the one that returns a bundle.
    """
    callees = []
    for result in (node.value for node in ast.walk(function) if isinstance(node, ast.Return)):
        for value in (result.body, result.orelse) if isinstance(result, ast.IfExp) else (result,):
            match value:
                case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self"), name)):
                    named = [other for other in others if getattr(other, "name", "") == name]
                    callees.append(named[0] if len(named) == 1 else function)
                case ast.Subscript(ast.Call(ast.Name(name)), ast.Constant(int(place))):
                    named = [other for other in others if getattr(other, "name", "") == name]
                    callees.append(_cut_to(named[0], place) if len(named) == 1 else function)
                case ast.Call(ast.Attribute(ast.Name(name), "apply")) if name in classes:
                    methods = {getattr(each, "name", ""): each for each in classes[name].body}
                    callees.append(methods.get("forward", function))
                case _:
                    callees.append(function)
    if len(callees) > 1:
        callees = [callee for callee in dict.fromkeys(callees) if any(returned_members(callee))]
    return callees[0] if len(callees) == 1 else function


def _cut_to(function: ast.AST, place: int) -> ast.AST:
    """A copy that returns only that member of its tuple, as `forward(x)[0]` does."""
    cut = copy.deepcopy(function)
    for node in ast.walk(cut):
        if isinstance(node, ast.Return):
            node.value = _members(node.value).get(place)
    return cut


def _name(key: int | str, member: ast.expr, through_roots: bool = False) -> str:
    """A member's name: its key, or its variable, as `mean` for `mean[..., 0].astype(float)`."""
    match member:
        case _ if isinstance(key, str):
            return key
        case ast.Call(callee, [ast.Name(name), *_]) if last_name(callee) in CONVERSIONS:
            return name
        case ast.Call(ast.Attribute(inner, method)) if method in _RESHAPING:
            return _name(key, inner, through_roots)
        case ast.Subscript(inner):
            return _name(key, inner, through_roots)
    radicand = _radicand(member) if through_roots else None
    return _name(key, radicand) if radicand else getattr(member, "id", "")


def _radicand(value: ast.expr) -> ast.expr | None:
    """The `var` of `1 / sqrt(var + eps)` or `var.rsqrt()`, in which a statistic may be given."""
    match value:
        case ast.BinOp(ast.Constant(1), ast.Div(), root):
            return _radicand(root)
        case ast.Call(callee, [inner]) | ast.Call(ast.Attribute(inner) as callee, []):
            return _first_term(inner) if last_name(callee).rstrip("_") in _ROOTS else None
    return None


def _first_term(value: ast.expr) -> ast.expr:
    return value.left if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add) else value


def _members(value: ast.expr | None) -> dict[int | str, ast.expr]:
    match value:
        case ast.Tuple(members):
            return dict(enumerate(members))
        case ast.Dict(keys, members):
            pairs = zip(keys, members, strict=True)
            return {str(key.value): part for key, part in pairs if isinstance(key, ast.Constant)}
        case ast.Call(callee, members, keywords) if not members or last_name(callee)[:1].isupper():
            named = {keyword.arg or "": keyword.value for keyword in keywords}
            return dict([*enumerate(members), *named.items()])
    return {}


def _fullest(
    members: dict[int | str, ast.expr], sources: dict[str, set[str]], bundles: set[str]
) -> set[int | str]:
    inputs = {
        key: _sources_of(member, sources)
        for key, member in members.items()
        if not isinstance(member, _BUNDLES) and getattr(member, "id", "") not in bundles
    }
    return {key for key, own in inputs.items() if not any(own < other for other in inputs.values())}


def _flows(statement: ast.stmt) -> list[tuple[str, ast.expr]]:
    """Each name that it assigns or fills, with the expression that goes into it."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return list(zip(map(_spelling, targets), values, strict=True))
        case ast.Assign(targets, value):
            pass
        case ast.AugAssign(target, _, value) | ast.For(target, value):
            targets = [target]
        case ast.AnnAssign(target, _, ast.expr() as value):
            targets = [target]
        case ast.Expr(ast.Call(ast.Subscript(), arguments, keywords) as value):
            # A launch, `kernel[grid](y, x)`, may fill any array that it is given.
            targets = [*arguments, *(keyword.value for keyword in keywords)]
        case ast.Expr(ast.Call(ast.Attribute(target)) as value):
            targets = [target]
        case _:
            return []
    parts = (part for target in targets for part in getattr(target, "elts", [target]))
    return [(_spelling(part), value) for part in parts]


def _spelling(node: ast.AST) -> str:
    """A local variable's name, or `self.name`."""
    match node:
        case ast.Subscript(inner):
            return _spelling(inner)
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return base_name(node)


def _sources_of(value: ast.AST, sources: dict[str, set[str]]) -> set[str]:
    """The parameters and attributes that go into it."""
    names = (_spelling(n) for n in ast.walk(value) if isinstance(n, ast.Name | ast.Attribute))
    found = (sources.get(name, {name} if "." in name else ()) for name in names)
    return {source for group in found for source in group}
