"""The launches of a kernel that has no launcher: the file's own, or else the usual ones."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from normcheck.toolkit.launches import Launches

from .. import syntax
from ..c_family.declarations import Routine, path_of
from ..c_family.parameters import name_of
from ..c_family.resolver import TemplateParameter, template_parameters
from ..c_family.unit import Unit
from .sites import Site, launch_text

_LAUNCH = re.compile(rb"<\s*<\s*<")  # Some formatters write `<< <`.
_USUAL_THREADS = ("256", "1024", "128")
_THREAD_COUNTS = (
    r"\bBlockReduce\s*<[^,;]*,\s*(\d+)",
    r"__launch_bounds__\s*\(\s*(\d+)",
    r"__shared__[^;]*\[\s*(64|128|256|512|1024)\s*\]",
)
_AMPLE_SHARED_BYTES = "32768"
_MOST_LAUNCHES = 4
_THREADS = re.compile(r"(?!.*(per_?thread|(rows?|warps?)_?per))\w*(thread|block)\w*", re.IGNORECASE)


def likely_launches(
    kernel: Routine, helpers: Sequence[Routine], unit: Unit, sizes: Mapping[int, str]
) -> Launches:
    """`sizes` has a word, such as `rows`, for each argument that is a size, by its place."""
    calls = _calls(kernel, unit)
    sites = [Site(call, unit.root, sizes) for call in calls] or [Site(None, unit.root, sizes)]
    body = "\n".join(syntax.text(routine.node) for routine in (kernel, *helpers))
    each = (text for site in sites for text in _completed(site, kernel, body, sizes))
    texts = tuple(dict.fromkeys(each))[:_MOST_LAUNCHES]
    grid = "rows" if _has_a_block_for_each_row(kernel, body, sizes) else ""
    is_own = all(texts == (site.launch(grid),) for site in sites)
    has_own_blocks = all(site.spelled(1, site.configuration) for site in sites)
    is_for_many_warps = "__syncthreads" in body and not re.search(r"threadIdx\.[yz]", body)
    line = unit.line_of(calls[0]) if is_own else 0
    return Launches(texts, line, shows_races=has_own_blocks or is_for_many_warps)


def own_template_arguments(kernel: Routine, unit: Unit) -> dict[str, str]:
    """Those of the file's first launch, by each parameter's name. Empty if any cannot be read."""
    calls = _calls(kernel, unit) if kernel.templates else []
    site = Site(calls[0], unit.root, {}) if calls else None
    if not (site and all(arguments := site.all_spelled(site.template_arguments))):
        return {}
    names = (parameter.name for parameter in template_parameters(kernel.templates[-1]))
    return dict(zip(names, arguments, strict=False))


def _calls(kernel: Routine, unit: Unit) -> list[Node]:
    return [call for call in _launches_in(unit.root) if _launched_by(call) == (kernel.name,)]


def _launched_by(call: Node) -> tuple[str, ...]:
    callee = call.child_by_field_name("function")
    while callee and callee.type == "parenthesized_expression":
        callee = callee.named_children[0]
    return path_of(callee)[-1:]


@functools.lru_cache(maxsize=1)
def _launches_in(root: Node) -> list[Node]:
    nodes = syntax.descendants_holding(root, _LAUNCH)
    marks = (node for node in nodes if node.type == "kernel_call_syntax")
    return [mark.parent for mark in marks if mark.parent]


def _has_a_block_for_each_row(kernel: Routine, body: str, sizes: Mapping[int, str]) -> bool:
    """Whether it takes only the width, and finds its row as `blockIdx.x` times that."""
    if list(sizes.values()) != ["d"] or re.search(r"blockIdx\.[yz]|gridDim|threadIdx\.y", body):
        return False
    width = name_of(kernel.parameters[min(sizes)])
    row = "|".join((r"blockIdx\.x", *re.findall(r"(\w+)\s*=\s*blockIdx\.x\s*[;,]", body)))
    return bool(re.search(rf"\b({row})\)?\s*\*\s*{width}\b", body))


def _completed(site: Site, kernel: Routine, body: str, sizes: Mapping[int, str]) -> Iterator[str]:
    """The site's launch, with each usual value for what cannot be read there."""
    grid, own_block, shared = (site.spelled(at, site.configuration) for at in range(3))
    is_for_one_row = list(sizes.values()) == ["d"] and re.search(r"\bd\b", grid)
    if not (is_for_one_row or re.search(r"\b(rows|count|B|T)\b", grid)):
        grid = _usual_grid(body, sizes)
    if not shared and re.search(r"\bextern\s+__shared__", body):
        shared = _AMPLE_SHARED_BYTES
    parameters = template_parameters(kernel.templates[-1] if kernel.templates else None)
    for parameter, value in zip(
        parameters, site.all_spelled(site.template_arguments), strict=False
    ):
        body = re.sub(rf"\b{parameter.name}\b", value, body) if value.isdigit() else body
    blocks = [own_block] if own_block else _usual_blocks(kernel, body, sizes)
    # One warp cannot race with another, so it would hide the faults of a kernel meant for more.
    if not (site.configuration or re.search(r"__shared__|__syncthreads", body)):
        blocks.insert(1, "32")
    if not own_block and any(map(_counts_threads, parameters)):
        # With no loop it takes only one width, so no other number would do better.
        has_loop = blocks[0].isdigit()
        blocks = [block for block in blocks if block.isdigit()][: None if has_loop else 1]
    for block in blocks:
        given = _template_arguments(kernel, parameters, site, block)
        yield launch_text(given, (grid, block, shared))


def _usual_grid(body: str, sizes: Mapping[int, str]) -> str:
    if "blockIdx.y" in body and "blockIdx.x" not in body:
        return "dim3(1, rows)"
    if "blockIdx.y" in body and "T" in sizes.values():
        is_batch_in_y = re.search(r"\b(b|batch\w*)\s*=\s*blockIdx\.y", body)
        return "dim3(T, B)" if is_batch_in_y else "dim3(B, T)"
    return "rows" if re.search(r"blockIdx|group_index|this_grid", body) else "1"


def _counts_threads(parameter: TemplateParameter) -> bool:
    return not parameter.is_type and bool(_THREADS.fullmatch(parameter.name))


def _usual_blocks(kernel: Routine, with_helpers: str, sizes: Mapping[int, str]) -> list[str]:
    """The sizes that its code names, and a thread for each value: first, if it has no loop."""
    body = syntax.text(kernel.body)
    found = (re.search(pattern, with_helpers) for pattern in _THREAD_COUNTS)
    fixed = [*(match[1] for match in found if match), *_USUAL_THREADS]
    widths = [name_of(kernel.parameters[at]) for at, word in sizes.items() if word == "d"]
    if not (widths and "threadIdx" in body):
        return fixed
    by_width = ["d / 4", "d"] if "float4" in syntax.text(kernel.node).lower() else ["d"]
    # A function that is given the width may hold the loop.
    loop = rf"\bfor\s*\([^;]*;[^;]*;[^;)]*\+[+=]|\bwhile\b|,\s*({'|'.join(widths)})\s*[,)]"
    return [fixed[0], *by_width, *fixed[1:]] if re.search(loop, body) else [*by_width, *fixed]


def _template_arguments(
    kernel: Routine, parameters: Sequence[TemplateParameter], site: Site, block: str
) -> list[str]:
    """Up to the last that the compiler cannot work out, or that counts the threads."""
    deduced = {name for node in kernel.parameters for name in syntax.mentions(node)}
    words, needed = [], 0
    for at, parameter in enumerate(parameters):
        given = site.spelled(at, site.template_arguments)
        words.append(given or _usual_argument(parameter, block))
        if (
            given
            or _counts_threads(parameter)
            or not (parameter.default or parameter.name in deduced)
        ):
            needed = at + 1
    return words[:needed]


def _usual_argument(parameter: TemplateParameter, block: str) -> str:
    """Failing all else, its own name stands for the user to replace."""
    if parameter.is_type:
        return "float"
    if _counts_threads(parameter) and block.isdigit():
        return block
    return syntax.text(parameter.default) or parameter.name
