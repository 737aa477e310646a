"""What a class inherits, and which of its attributes can be set once an object is made."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping

from normcheck.common.python_syntax import parse_module

from .harness.inspection import LINEN_WEIGHT, base_name, last_name
from .script import Script, assignments

_REGISTRARS = ("register_parameter", "register_buffer")
_MOST_BASES = 16
_LIBRARY_LAYERS = ("LayerNorm", "RMSNorm")
# What the harness has to know of those layers in torch.nn.
_LIBRARY_LAYER = """
class Layer:
    def __init__(self, size: int, eps=...):
        self.weight, self.bias = ...
    def forward(self, input): ...
"""
_DECLARERS = ("param", "param_with_axes")


def lineage_of(node: ast.ClassDef, script: Script, imports: dict[str, str]) -> list[ast.ClassDef]:
    """A class's bases in the user's files, the furthest first, and then the class itself.

    What those other files import is added to `imports`.
    """
    lineage = {node: script}
    waiting = [node]
    for member in waiting:
        for name in map(ast.unparse, member.bases):
            home = lineage[member]
            base = home.classes.get(name)
            if base in (None, member) and (source := home.source_of(name)):
                home, base = source[0], source[0].classes.get(source[1])
                imports.update({**home.imports, **imports})
            if base and base not in lineage and len(waiting) < _MOST_BASES:
                lineage[base] = home
                waiting.append(base)
    return waiting[::-1]


def library_members(lineage: list[ast.ClassDef], imports: Mapping[str, str]) -> list[ast.stmt]:
    """The members that a class inherits from a PyTorch norm layer, if any."""
    if not any(_is_library_layer(base, imports) for member in lineage for base in member.bases):
        return []
    return next(
        statement
        for statement in parse_module(_LIBRARY_LAYER).body
        if isinstance(statement, ast.ClassDef)
    ).body


def linen_weights(body: list[ast.stmt]) -> list[str]:
    """The names under which a Flax module asks for its weights, as in `self.param("scale")`."""
    names = []
    for node in _walk(body):
        match node:
            case ast.Call(callee, [ast.Constant(str(name)), *_]) if last_name(callee) in _DECLARERS:
                names.append("weight" if name == LINEN_WEIGHT else name)
    return names


def fields_needed(name: str, methods: Mapping[str, ast.FunctionDef]) -> dict[str, ast.AST] | None:
    """The fields that a method and its helpers use, with that code. None if it may use others."""
    reached = [name]
    fields: list[str] = []
    for method in (methods[called] for called in reached):
        receiver = "".join(argument.arg for argument in method.args.args[:1])
        nodes = list(ast.walk(method))
        members = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in (receiver, "super"):
                if node not in members:
                    return None
                if members[node] not in reached:
                    (reached if members[node] in methods else fields).append(members[node])
    return dict.fromkeys(fields, ast.Module([methods[called] for called in reached], []))


def field_values(body: list[ast.stmt]) -> dict[str, ast.expr]:
    """What is assigned to each field that the class assigns just once."""
    values = {name: value for statement in body for name, value in assignments(statement)}
    for node in _walk(body):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value):
                values[name] = value
    counts = Counter(own_fields(body))
    return {name: value for name, value in values.items() if counts[name] == 1}


def own_fields(body: list[ast.stmt]) -> list[str]:
    """The attributes that the class assigns."""
    names = [name for statement in body for name, _ in assignments(statement)]
    for node in _walk(body):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                names.append(name)
            case ast.Call(ast.Attribute(attr=method), [ast.Constant(str(name)), *_]) if (
                method in _REGISTRARS
            ):
                names.append(name)
    return names


def held_fields(body: list[ast.stmt], imports: Mapping[str, str]) -> list[str]:
    """The fields that a class reads from a dictionary or a base, or has in an inner layer."""
    nodes = list(_walk(body))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = []
    for node in nodes:
        match node:
            case ast.Subscript(ast.Attribute(ast.Name("self")), ast.Constant(str(name))):
                names.append(name)
            case ast.Attribute(ast.Name("self"), name) if node not in called:
                names.append(name)
            case ast.Assign(value=ast.Call(callee, _, given)) if _is_library_layer(callee, imports):
                off = {each.arg for each in given if getattr(each.value, "value", None) is False}
                names += [] if "elementwise_affine" in off else sorted({"weight", "bias"} - off)
    methods = {statement.name for statement in body if isinstance(statement, ast.FunctionDef)}
    return [name for name in names if name.isidentifier() and name not in methods]


def inner_layers(body: list[ast.stmt], script: Script, imports: dict[str, str]) -> list[ast.stmt]:
    """The members of the user's norm classes of which the class holds an object."""
    members = []
    for name in dict.fromkeys(map(last_name, _made_by(body).values())):
        if "norm" in name.lower():
            is_foreign = name not in script.classes
            home, original = (is_foreign and script.source_of(name)) or (script, name)
            lineage = (
                lineage_of(node, home, imports) if (node := home.classes.get(original)) else []
            )
            members += [statement for member in lineage for statement in member.body]
    return members


def idle_dropouts(body: list[ast.stmt], imports: Mapping[str, str]) -> set[str]:
    """The fields that hold PyTorch's dropout layers, which the harness turns off by `eval()`."""
    return {
        field
        for field, maker in _made_by(body).items()
        if last_name(maker) == "Dropout" and imports.get(base_name(maker)) == "torch"
    }


def _made_by(body: list[ast.stmt]) -> dict[str, ast.expr]:
    """What is called to make each field, as in `self.norm = LayerNorm(d)`."""
    makers = {}
    for node in _walk(body):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), field)], ast.Call(callee)):
                makers[field] = callee
    return makers


def factor_fields(body: list[ast.stmt]) -> set[str]:
    """Fields named like weights that hold one number, as `self.scale = d ** -0.5` does."""
    factors = set()
    for node in _walk(body):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value) if _is_root(value):
                factors.add(name)
    return factors


def _is_root(value: ast.expr) -> bool:
    match value:
        case ast.BinOp(ast.Name(), ast.Pow()):
            return True
        case ast.BinOp(ast.Constant(), ast.Div(), divisor):
            return _is_root(divisor)
    return isinstance(value, ast.Call) and last_name(value.func) == "sqrt"


def _is_library_layer(node: ast.expr, imports: Mapping[str, str]) -> bool:
    return last_name(node) in _LIBRARY_LAYERS and imports.get(base_name(node)) == "torch"


def _walk(body: list[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in body for node in ast.walk(statement))
