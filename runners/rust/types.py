"""Rust's types in the neutral form."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from normcheck.signature import BITS16, Kind, Parameter, Type

from ..aggregates import SIZES, Tensor, as_tensor, output_among
from ..syntax import descendants, field_text, text
from .crate import Crate, Declaration, Module, base_name, declarations

FLOAT = "$float"
"""Stands for f32 or f64 in a spelling, until the precision is known."""

_SCALARS = {
    **dict.fromkeys(("f32", "c_float"), ("f32", Kind.REAL, "float32")),
    **dict.fromkeys(("f64", "c_double"), ("f64", Kind.REAL, "float64")),
    **{name: (name, Kind.INTEGER, "") for name in ("usize", "isize")},
    **{f"{s}{n}": (f"{s}{n}", Kind.INTEGER, "") for s in "iu" for n in (8, 16, 32, 64, 128)},
    **{f"c_{n}": (f"::std::os::raw::c_{n}", Kind.INTEGER, "") for n in ("int", "uint", "long")},
    "bool": ("bool", Kind.BOOLEAN, ""),
}
_LISTS = {"Vec": "::std::vec::Vec", "VecDeque": "::std::collections::VecDeque"}
_POINTERS = {"Box": "::std::boxed::Box", "Rc": "::std::rc::Rc", "Arc": "::std::sync::Arc"}
_POINTERS |= {"Cow": "::std::borrow::Cow"}
_DEEPEST = 12


class Struct(NamedTuple):
    module: Module
    name: str
    path: str
    """As it is written where it is used."""
    arguments: str
    """Its generic arguments, as in `::<f32>`."""
    fields: tuple[Parameter, ...]
    has_default: bool
    """Whether it has an `impl Default` of its own."""


class Native(NamedTuple):
    spelling: str
    """A type that fits, with no alias and no generic parameter left."""
    wrappers: tuple[str, ...] = ()
    """What stands around it, outermost first: `&`, `&mut`, `Option`, `Result` or a `.field`."""
    struct: Struct | None = None
    tensor: Tensor | None = None


_OTHER = Type(Kind.OTHER, native=Native("_"))


class Reader(NamedTuple):
    """Reads the types of one function."""

    crate: Crate
    module: Module
    read: Callable[[], frozenset[str]]
    """The fields that the function reads. The others may stay zero."""
    bound: Mapping[str, Type] = {}
    """Generic parameters, `Self` and its associated types."""
    level: int = 0

    def type(self, node: Node | None) -> Type:
        if node is None:
            return Type(Kind.NOTHING, native=Native("()"))
        found = self._replace(level=self.level + 1)._type(node) if self.level < _DEEPEST else None
        return (found or _OTHER)._replace(text=" ".join(text(node).split()))

    def parameter(self, name: str, node: Node | None) -> Parameter:
        type = self.type(node)
        return Parameter(name, type, "None" if type.native.wrappers[:1] == ("Option",) else None)

    def result(self, node: Node | None) -> Type:
        """Of the array inside. Its wrappers lead there."""
        type = self.type(node)
        at = output_among(type.fields, ordered=False)
        if at is None:
            return type._replace(kind=Kind.OTHER, fields=()) if type.kind is Kind.RECORD else type
        field = type.fields[at]
        return _wrapped(field.type, "{}", *type.native.wrappers, f".{field.name}")

    def receiver(self, manner: str) -> Type:
        """`Self`, as a method takes it."""
        own = self.bound["Self"]
        return own if manner == "self" else _borrowed(own, mutable=manner == "&mut")

    def binding(self, **types: Type) -> "Reader":
        return self._replace(bound={**self.bound, **types})

    def with_generics(self, item: Node) -> "Reader":
        """A parameter is a list where a bound says so, and otherwise a float."""
        bounds = _bounds(item)
        reader = self.binding(**{name: self._float(ones) for name, ones in bounds.items()})
        for name, traits in bounds.items():
            if listed := next(filter(None, map(reader._satisfying, traits)), None):
                reader = reader.binding(**{name: listed})
        return reader

    def spelled(self, node: Node) -> str:
        """As it is written, with each generic parameter filled in."""
        if node.type == "lifetime":
            return "'_"
        if text(node) in self.bound:
            return str(self.bound[text(node)].native.spelling)
        return " ".join(map(self.spelled, node.children)) or text(node)

    def _type(self, node: Node) -> Type | None:
        mutable = any(child.type == "mutable_specifier" for child in node.children)
        inner = node.child_by_field_name("type")
        match node.type:
            case "reference_type":
                return _borrowed(self.type(inner), mutable)
            case "pointer_type":
                array = _listed(self.type(inner), "*mut {}" if mutable else "*const {}")
                return array._replace(sized=False, writable=mutable or array.writable)
            case "array_type":
                length = field_text(node, "length")
                form = f"[{{}}; {length}]" if length else "[{}]"
                array = _listed(self.type(node.child_by_field_name("element")), form)
                return (
                    None if length in self.bound or (length and array.element == SIZES) else array
                )
            case "abstract_type" | "bounded_type":
                return next(filter(None, map(self._satisfying, descendants(node))), None)
            case "tuple_type":
                parts = [self.result(one.node) for one in declarations(node)]
                at = output_among([Parameter("", part) for part in parts], ordered=True)
                return None if at is None else _wrapped(parts[at], "{}", f".{at}")
            case "unit_type":
                return self.type(None)
        return self.bound.get(text(node)) or self._named(node)

    def _named(self, node: Node) -> Type | None:
        name = base_name(node)
        arguments = [self.type(one) for one in _arguments(node)]
        own = sorted(self.crate.named.get(name, ()), key=lambda one: one[0] is not self.module)
        if own and name != "Result" and not text(node).startswith(("std::", "core::")):
            return self._declared(*own[0], node, arguments)
        if name in _SCALARS:
            spelling, kind, element = _SCALARS[name]
            return Type(kind, element=element, native=Native(spelling))
        if name.endswith("Result"):
            return _wrapped(arguments[0] if arguments else self.type(None), "_", "Result")
        if not arguments:
            return None
        if name in _LISTS:
            return _listed(arguments[0], _LISTS[name] + "<{}>")._replace(growable=True)
        if name in _POINTERS:
            return _wrapped(arguments[0], _POINTERS[name] + "<{}>", _POINTERS[name])
        return _wrapped(arguments[0], "Option<{}>", "Option") if name == "Option" else None

    def _declared(
        self, module: Module, declaration: Declaration, use: Node, arguments: list[Type]
    ) -> Type | None:
        node = declaration.node
        inside = self._replace(module=module, bound={}).with_generics(node)
        defaults = {name: inside.type(one) for name, one in _defaults(node)}
        given = dict(zip(_bounds(node), arguments, strict=False))
        inside = inside.binding(**{**defaults, **given})
        if node.type == "type_item":
            return inside.type(node.child_by_field_name("type"))
        if node.type != "struct_item":
            return None
        has_default = any(
            field_text(one.node, "trait") == "Default"
            and base_name(one.node.child_by_field_name("type")) == declaration.name
            for one in module.declarations
        )
        # A struct in a struct in a struct is no options object, and the walk could be long.
        inside = inside._replace(level=self.level + _DEEPEST // 4)
        fields = tuple(inside._field(*field, has_default) for field in _fields(node))
        spellings = [inside.bound[name].native.spelling for name in _bounds(node)]
        generics = f"::<{', '.join(spellings)}>" if spellings else ""
        path = text(use.child_by_field_name("type") or use)
        struct = Struct(module, declaration.name, path, generics, fields, has_default)
        tensor = as_tensor(fields)
        native = Native(path + generics, (), struct, tensor)
        if tensor and not tensor.data.type.native.wrappers:
            return tensor.data.type._replace(depth=tensor.depth, growable=False, native=native)
        return Type(Kind.RECORD, fields=fields, native=native._replace(tensor=None))

    def _field(self, name: str, node: Node, has_default: bool) -> Parameter:
        field = self.parameter(name, node)
        may_stay = has_default or field.default or name not in self.read()
        return field._replace(default="" if may_stay else None)

    def _float(self, traits: list[Node]) -> Type:
        """f64, unless a trait of the crate's own is implemented for f32 alone."""
        names = set(map(base_name, traits))
        implementors = {
            field_text(one.node, "type")
            for _, one in self.crate.named.get("", ())
            if base_name(one.node.child_by_field_name("trait")) in names
        }
        element = "float32" if implementors == {"f32"} else "float64"
        return Type(Kind.REAL, element=element, generic=True, native=Native(FLOAT))

    def _satisfying(self, trait: Node) -> Type | None:
        """A list that has the trait, such as `AsRef<[f32]>` or `IntoIterator<Item = f32>`."""
        if trait.type != "generic_type" or not (arguments := _arguments(trait)):
            return None
        name, first = base_name(trait), arguments[0]
        is_assigned = first.type == "type_binding"
        target = self.type(first.child_by_field_name("type") if is_assigned else first)
        if name == "IntoIterator":
            borrows = target.native.spelling.startswith("&")
            item = target._replace(native=Native(target.native.spelling.removeprefix("&")))
            return _listed(item, "&[{}]" if borrows else _LISTS["Vec"] + "<{}>")
        if name in ("AsRef", "AsMut", "Borrow", "Deref") and target.kind is Kind.ARRAY:
            return _borrowed(target, mutable=name == "AsMut")
        return target if name == "Into" and target.kind is Kind.ARRAY else None


def _wrapped(type: Type, form: str, *wrappers: str) -> Type:
    native: Native = type.native
    spelling, wrappers = form.replace("{}", native.spelling), (*wrappers, *native.wrappers)
    return type._replace(native=native._replace(spelling=spelling, wrappers=wrappers))


def _borrowed(type: Type, mutable: bool) -> Type:
    if not mutable:
        return _wrapped(type, "&{}", "&")._replace(growable=False)
    if type.kind in (Kind.REAL, Kind.INTEGER, Kind.BOOLEAN):
        type = type._replace(kind=Kind.OTHER)
    fields = tuple(one._replace(type=_writable(one.type)) for one in type.fields)
    return _writable(_wrapped(type, "&mut {}", "&mut"))._replace(fields=fields)


def _writable(type: Type) -> Type:
    return type._replace(writable=True, declared_mutable=True)


def _listed(item: Type, form: str) -> Type:
    native = Native(form.replace("{}", item.native.spelling))
    if item.kind is Kind.REAL:
        return item._replace(kind=Kind.ARRAY, native=native)
    if item.kind is Kind.ARRAY and item.depth and not item.native.tensor:
        return item._replace(depth=item.depth + 1, growable=False, native=native)
    if item.native.spelling == "u16":
        return Type(Kind.ARRAY, element=BITS16, native=native)
    return Type(Kind.OTHER, element=SIZES if item.native.spelling == "usize" else "", native=native)


def _arguments(node: Node) -> list[Node]:
    listed = declarations(node.child_by_field_name("type_arguments"))
    return [one.node for one in listed if one.node.type != "lifetime"]


def _generics(item: Node) -> Iterator[Node]:
    listed = declarations(item.child_by_field_name("type_parameters"))
    return (one.node for one in listed if one.node.type != "lifetime_parameter")


def _defaults(item: Node) -> Iterator[tuple[str, Node]]:
    for generic in _generics(item):
        if default := generic.child_by_field_name("default_type"):
            yield field_text(generic, "name"), default


def _bounds(item: Node) -> dict[str, list[Node]]:
    """The traits of each generic parameter, those of the `where` clause included."""
    bounds: dict[str, list[Node]] = {field_text(one, "name"): [] for one in _generics(item)}
    clauses = (child for child in item.children if child.type == "where_clause")
    for node in (*_generics(item), *(one for clause in clauses for one in clause.named_children)):
        name = field_text(node, "name") or field_text(node, "left")
        if name in bounds and (traits := node.child_by_field_name("bounds")):
            bounds[name] += traits.named_children
    return bounds


def _fields(struct: Node) -> Iterator[tuple[str, Node]]:
    body = struct.child_by_field_name("body")
    if body and body.type == "ordered_field_declaration_list":
        yield from ((str(at), one) for at, one in enumerate(body.children_by_field_name("type")))
        return
    for field in declarations(body):
        if type := field.node.child_by_field_name("type"):
            yield field.name, type
