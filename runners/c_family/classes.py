"""What a class or a struct consists of."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import syntax
from .declarations import Routine, declared_name, has_word, layers, routine_in
from .native import InputForm, Native
from .resolver import Resolver
from .storage import Layout, Tensor, layout_of

_NUMBERS = (InputForm.REAL, InputForm.INTEGER, InputForm.BOOLEAN)
_DATA_NAMES = ("data", "values")
_SHAPE_NAMES = ("shape", "dims", "dimensions", "sizes")


class Field(NamedTuple):
    name: str
    native: Native
    text: str
    initializer: str | None

    @property
    def is_data(self) -> bool:
        return self.plain_name in _DATA_NAMES

    @property
    def plain_name(self) -> str:
        """Without the marks of a member, as in m_data and data_."""
        return self.name.removeprefix("m_").strip("_").lower()


class Classes(NamedTuple):
    resolver: Resolver

    def methods(self, owner: Native) -> list[Routine]:
        assert owner.definition
        return self.resolver.declarations.members.get(owner.definition.path, [])

    def constructors(self, owner: Native) -> list[Routine]:
        named = (one for one in self.methods(owner) if one.name == one.scope[-1])
        return [one for one in named if not _is_deleted(one)]

    def fields(self, owner: Native) -> Iterator[Field]:
        """Those of its bases too."""
        assert owner.definition
        resolver, node = self.resolver.inside(owner), owner.definition.node
        clauses = (child for child in node.children if child.type == "base_class_clause")
        for base in (resolver.named(one) for clause in clauses for one in clause.named_children):
            if base.definition:
                yield from Classes(resolver).fields(base)
        for member in node.children_by_field_name("body")[0].named_children:
            if member.type != "field_declaration" or routine_in(member):
                continue
            if has_word(member, "static"):
                continue
            for declarator in member.children_by_field_name("declarator"):
                after = declarator.next_named_sibling
                given = after in member.children_by_field_name("default_value")
                stars = sum(one.type == "pointer_declarator" for one in layers(declarator))
                yield Field(
                    declared_name(declarator),
                    resolver.declared(member, declarator),
                    syntax.field_text(member, "type") + "*" * stars,
                    syntax.text(after).strip("{} ") if given else None,
                )

    def blank_arguments(self, record: Native) -> str | None:
        """What to give its constructor, before its fields are set. None if that is not clear."""
        required = self._required(record)
        counts = [len(kinds) for kinds in required if all(one.form in _NUMBERS for one in kinds)]
        return ", ".join(["1"] * min(counts, default=0)) if counts or not required else None

    def tensor_layout(self, native: Native) -> Layout | None:
        """None unless it is a class of flat data and a shape, and can be made from those alone."""
        fields = list(self.fields(native)) if native.form is InputForm.CLASS else []
        shapes = [one for one in fields if one.plain_name in _SHAPE_NAMES and _is_shape(one.native)]
        data = [one for one in fields if one.is_data]
        layout = layout_of(data[0].native) if data and shapes else None
        if layout is None or layout.extents != ("",):
            return None
        required = self._required(native)
        taken = [kinds[0] for kinds in required if len(kinds) == 1 and _is_shape(kinds[0])]
        is_bare = layout.growable and len(fields) == 2 and (not required or [] in required)
        if not taken and not is_bare:
            return None
        shape_type = (taken or [shapes[0].native])[0].mutable
        return layout._replace(tensor=Tensor(data[0].name, shapes[0].name, shape_type, bool(taken)))

    def _required(self, owner: Native) -> list[list[Native]]:
        """For each constructor, the types of the parameters that have no default."""
        resolver = self.resolver.inside(owner)
        return [
            [resolver.of(node).referent for node in one.parameters if "optional" not in node.type]
            for one in self.constructors(owner)
        ]


def _is_shape(native: Native) -> bool:
    return native.template == "vector" and native.inner.form is InputForm.INTEGER


def _is_deleted(routine: Routine) -> bool:
    return any(child.type == "delete_method_clause" for child in routine.node.children)
