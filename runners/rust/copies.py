"""The copy of a crate that is compiled. Every line keeps its number."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import tree_sitter_rust

from normcheck.toolkit.binding import Binding

from ..pruning import blanked
from ..syntax import descendants, field_text, parse
from .crate import Crate, attribute_name, strings
from .glue import Snippet
from .needs import Needs

GLUE = "normcheck_glue"
"""How the name of each file of glue starts."""

Contents = dict[Path, bytes]


def whole(crate: Crate, unstable: bool) -> Contents:
    """Without what would make the crate anything but our program: its main, #![no_std] and such."""
    contents = dict(crate.contents)
    kept = ("recursion_limit", "type_length_limit", "cfg", *(["feature"] if unstable else []))
    for module in crate.modules:
        nodes = [one.node for one in module.declarations]
        inner = (node for node in nodes if node.type == "inner_attribute_item")
        dropped = (node.byte_range for node in inner if attribute_name(node) not in kept)
        content = bytearray(blanked(contents[module.file], dropped))
        for node in nodes if not module.path else []:
            if (name := node.child_by_field_name("name")) and name.text == b"main":
                content[name.start_byte : name.end_byte] = b"ma1n"  # As long, so no offset moves.
        contents[module.file] = bytes(content)
    return contents


def roots(needs: Needs, bindings: Sequence[Binding]) -> Iterator[str]:
    """The names in the path of each function and factory that is called."""
    for binding in bindings:
        factory = binding.instance and binding.instance.constructor.native
        for callee in filter(None, (binding.function.native, factory)):
            path = parse(tree_sitter_rust.language(), f"{callee.path};".encode())
            yield from needs.mentions(callee.module, path)


def included(crate: Crate) -> Iterator[Path]:
    """The files that include!, include_str! and include_bytes! name."""
    for module in crate.modules:
        if not module.body.parent and b"include" in crate.contents[module.file]:
            for node in descendants(module.body):
                if field_text(node, "macro").startswith("include"):
                    paths = (module.file.parent / name for name in strings(node))
                    yield from (Path(os.path.normpath(path)) for path in paths)


def mirrored(mirror: Path, file: Path) -> Path:
    return mirror / file.relative_to(file.anchor)


def write(mirror: Path, contents: Contents, snippets: Sequence[Snippet]) -> None:
    """Each snippet is a file, so that its errors are told from the port's."""
    contents = dict(contents)
    for index, (module, code) in enumerate(sorted(snippets, key=_end, reverse=True)):
        name, content = f"{GLUE}{index}.rs", contents[module.file]
        contents[module.file.with_name(name)] = code.encode()
        line = f'include!("{name}");'.encode()
        if module.body.parent:
            brace = module.body.end_byte - 1
            contents[module.file] = content[:brace] + line + content[brace:]
        else:
            contents[module.file] = content + b"\n" + line
    for file, content in contents.items():
        copy = mirrored(mirror, file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)


def _end(snippet: Snippet) -> int:
    return snippet.module.body.end_byte
