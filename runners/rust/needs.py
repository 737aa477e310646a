"""What each declaration of a crate defines and mentions, so that the unneeded can be left out.

A name is spelled in one of four ways: `a::b::name` where module a::b uses it bare, `name` where a
path or a glob reaches it from anywhere, `.name` for a method, and `<Name>` once a type or trait of
the crate is needed.
"""

import contextlib
import string
from collections.abc import Collection, Iterator
from pathlib import Path

from tree_sitter import Node

from ..pruning import Item, keep_needed, needed_names
from ..syntax import descendants, field_text, text
from .crate import Crate, Declaration, Module, attribute_name, base_name, declarations

_ALWAYS = frozenset({""})
_NEVER = frozenset({"(never)"})
_STANDARD = ("std", "core", "alloc")
_RELATIVE = ("crate", "self", "super")
_TYPES = ("struct_item", "enum_item", "union_item", "trait_item")
_DEFINING_WORDS = ("static", "ref", "const", "fn", "struct", "enum", "type")
_DERIVES = {"Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"}
_ATTRIBUTES = {"cfg", "cfg_attr", "cold", "default", "derive", "export_name", "inline", "link"}
_ATTRIBUTES |= {"macro_export", "macro_use", "no_mangle", "path", "repr", "target_feature"}
_ATTRIBUTES |= {"track_caller", "unsafe"}


class Needs:
    def __init__(self, crate: Crate, available: Collection[str]) -> None:
        """`available` names the outside crates that the compiler is given."""
        self._crate = crate
        self._available = {*_STANDARD, *available}
        self._paths = {module.path for module in crate.modules}
        self._globbing = {module.path for module in crate.modules if _has_glob(module)}
        self._is_foreign_import: dict[str, bool] = {}
        self.missing: dict[str, None] = {}
        """The crates that the port's file imports, and the compiler does not have."""
        self._items: dict[Path, list[Item]] = {module.file: [] for module in crate.modules}
        for module in crate.modules:
            # Imports first, as they tell whose a trait is.
            for one in sorted(module.declarations, key=lambda one: one.node.type == "impl_item"):
                self._items[module.file] += self._declared(module, one)

    def pruned(self, contents: dict[Path, bytes], roots: Collection[str]) -> dict[Path, bytes]:
        names = needed_names((item for items in self._items.values() for item in items), roots)
        return {
            file: keep_needed(content, self._items.get(file, ()), names)
            for file, content in contents.items()
        }

    def mentions(self, module: Module, node: Node, *more: str) -> Iterator[str]:
        yield from (*more, _local(module.path, ""))
        for before, name in _names(node):
            if before == ".":
                yield f".{name}"
                continue
            yield _local(module.path, name)
            if before in ("::", "!") or module.path in self._globbing:
                yield name
                yield from (_local(module.path[:at], name) for at in range(len(module.path)))

    def _declared(self, module: Module, declaration: Declaration) -> Iterator[Item]:
        node, name = declaration.node, declaration.name
        span = (declaration.start, node.end_byte)
        yield from _foreign_attributes(declaration)
        if declaration.is_test:
            yield Item(*span, _NEVER)
        elif node.type == "mod_item":
            if (*module.path, name) not in self._paths:
                yield Item(*span, _spellings(module, name))
        elif node.type == "use_declaration":
            tree = node.child_by_field_name("argument")
            items = list(self._imported(module, node, tree, ())) if tree else []
            yield from (*items, Item(*span, _union(items)))
        elif node.type == "extern_crate_declaration":
            if name not in self._available:
                self._note_missing(module, name)
                yield Item(*span, _spellings(module, field_text(node, "alias") or name))
        elif node.type == "impl_item":
            yield from self._implemented(module, declaration)
        elif node.type in ("macro_invocation", "expression_statement"):
            yield self._expanded(module, declaration)
        elif name or node.type == "foreign_mod_item":
            members = list(declarations(node.child_by_field_name("body")))
            has_functions = node.type in ("trait_item", "foreign_mod_item")
            inner = [one.name for one in members] if has_functions else []
            defines = _spellings(module, *filter(None, [name]), *inner) | {f".{n}" for n in inner}
            yield Item(*span, defines, self.mentions(module, node, f"<{name}>"))
            for member in members if node.type in _TYPES else []:
                yield from _foreign_attributes(member)

    def _implemented(self, module: Module, declaration: Declaration) -> Iterator[Item]:
        node = declaration.node
        span = (declaration.start, node.end_byte)
        owner = base_name(node.child_by_field_name("type"))
        within = f"<{owner}>" if self._is_own_type(owner) else ""
        members = list(declarations(node.child_by_field_name("body")))
        for member in members:
            yield from _foreign_attributes(member)
        if trait := node.child_by_field_name("trait"):
            name = base_name(trait)
            defines = _ALWAYS  # Operators, Drop and the like are used without being named.
            if self._is_own_type(name):
                defines = frozenset({f"<{name}>"})
            elif self._is_foreign(module, trait):
                defines = frozenset({f"<{name}>", *(f".{one.name}" for one in members)})
            elif not within:
                argument = (one for _, one in _names(node) if self._is_own_type(one))
                within = next((f"<{one}>" for one in argument), "")
            yield Item(*span, defines, self.mentions(module, node), within)
            return
        methods = [
            Item(
                member.start,
                member.node.end_byte,
                frozenset({member.name, f".{member.name}"}) if member.name else _ALWAYS,
                self.mentions(module, member.node),
                within,
            )
            for member in members
        ]
        heading = (name for part in node.children[:-1] for name in self.mentions(module, part))
        yield from (*methods, Item(*span, _union(methods), heading, within))

    def _expanded(self, module: Module, declaration: Declaration) -> Item:
        """What a macro of the crate defines is not known. Others, as thread_local!, show it."""
        node = declaration.node
        names = list(_names(node))
        span, mentions = (declaration.start, node.end_byte), self.mentions(module, node)
        if names and (names[0][1] in self._crate.named or names[0][1] == "include"):
            return Item(*span, _ALWAYS, mentions, _local(module.path, ""))
        defined = [name for before, name in names if before in _DEFINING_WORDS]
        return Item(*span, _spellings(module, *defined) or _NEVER, mentions)

    def _imported(
        self, module: Module, use: Node, tree: Node, prefix: tuple[str, ...]
    ) -> Iterator[Item]:
        """An item for each branch and leaf of a `use`, with the comma after it."""
        after = tree.next_sibling
        span = (tree.start_byte, (after if after and after.type == "," else tree).end_byte)
        if branches := tree if tree.type == "use_list" else tree.child_by_field_name("list"):
            path = (*prefix, *_segments(tree.child_by_field_name("path")))
            parts = (one.node for one in declarations(branches))
            items = [item for part in parts for item in self._imported(module, use, part, path)]
            yield from (*items, Item(*span, _union(items)))
            return
        path = (*prefix, *_segments(tree.children[0] if tree.type == "use_as_clause" else tree))
        path = path[:-1] if path[-1:] == ("self",) else path
        name = field_text(tree, "alias") or "".join(path[-1:])
        origin = next((segment for segment in path if segment not in _RELATIVE), "")
        defines = _spellings(module, name) if use.children[0].type != "use" else frozenset()
        defines |= {_local(module.path, name)}
        self._is_foreign_import[_local(module.path, name)] = False
        if origin in self._available and "simd" not in path:
            defines = _ALWAYS  # It may be a trait, which is used without being named.
        elif origin in self._crate.named or (not origin and module.path):
            defines |= _ALWAYS if tree.type == "use_wildcard" else {f"<{path[-1]}>"}
        else:
            self._is_foreign_import[_local(module.path, name)] = True
            self._note_missing(module, path[0] if path else "")
            defines = _NEVER if tree.type == "use_wildcard" else defines
        parents = (_local(module.path[:at], origin) for at in range(len(module.path) + 1))
        yield Item(*span, defines, (*path, *parents))

    def _note_missing(self, module: Module, name: str) -> None:
        if module.file == self._crate.port and name not in (*_RELATIVE, *self._available):
            self.missing[name] = None

    def _is_own_type(self, name: str) -> bool:
        return any(one.node.type in _TYPES for _, one in self._crate.named.get(name, ()))

    def _is_foreign(self, module: Module, trait: Node) -> bool:
        path = _segments(trait.child_by_field_name("type") or trait)
        if (name := _local(module.path, path[0])) in self._is_foreign_import:
            return self._is_foreign_import[name]
        return len(path) > 1 and path[0] not in self._available


def _foreign_attributes(declaration: Declaration) -> Iterator[Item]:
    """Those that another crate provides, such as serde's, have no part in the arithmetic."""
    for attribute in declaration.attributes:
        name = attribute_name(attribute)
        if name not in _ATTRIBUTES:
            yield Item(attribute.start_byte, attribute.end_byte, _NEVER)
        elif name == "derive":
            tokens = attribute.named_children[0].children[-1].children
            start = tokens[0].end_byte if tokens else 0
            for at, token in enumerate(tokens):
                if token.type in (",", ")"):
                    if text(tokens[at - 1]) not in _DERIVES:
                        end = token.end_byte if token.type == "," else token.start_byte
                        yield Item(start, end, _NEVER)
                    start = token.end_byte


def _names(node: Node) -> Iterator[tuple[str, str]]:
    """Each name, after the token before it; or after "!", if it is that of a macro."""
    before = ""
    for token in descendants(node):
        if token.child_count:
            continue
        word = text(token)
        if token.type.endswith("identifier"):
            yield before, word
        elif word == "!" and before.isidentifier():
            yield "!", before
        elif token.type == "string_content":
            with contextlib.suppress(ValueError):  # A format string, as in "{EPSILON}".
                yield from (("", part[1]) for part in string.Formatter().parse(word) if part[1])
        before = word


def _segments(path: Node | None) -> tuple[str, ...]:
    return tuple(text(one) for one in descendants(path) if one.is_named and not one.child_count)


def _imports(module: Module) -> Iterator[Declaration]:
    return (one for one in module.declarations if one.node.type == "use_declaration")


def _has_glob(module: Module) -> bool:
    return any("*" in text(one.node) for one in _imports(module))


def _local(path: tuple[str, ...], name: str) -> str:
    return "::".join(("crate", *path, name))


def _spellings(module: Module, *names: str) -> frozenset[str]:
    return frozenset((*names, *(_local(module.path, name) for name in names)))


def _union(items: list[Item]) -> frozenset[str]:
    return _NEVER.union(*(item.defines for item in items))
