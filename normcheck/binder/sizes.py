"""Gives a function's integer parameters their roles: the width, the rows, offsets and axes."""

import re

from normcheck.binder import names
from normcheck.binder.draft import Alternatives, CallDraft, Draft, opened
from normcheck.binder.parameters import split_rows
from normcheck.toolkit.binding import Role
from normcheck.toolkit.naming import squashed, words
from normcheck.toolkit.signature import Kind

_LENGTHS = ("len", "length", "size", "count")
_FRACTION = re.compile(r"\d+\.\d*")
"""A default like that of `offset=0.0` shows an amount added to a value, not to an index."""
_PLURAL = re.compile(r"(?<!flag)(?<!option)(?<![saiu])s$", re.IGNORECASE)
_LARGEST_AXIS = 4
_USUAL_BLOCK = 256
_THREADS = 4
_SIDES = ("h", "w", "height", "width")
_OF_A_BATCH = ("batch", "b")
_OF_A_TOKEN = ("token", "tok", "seq", "t", "s", "n")
_WITHIN_A_TOKEN = frozenset({"head", "heads", "h", "col", "column", "d", "dim"})


def settle_sizes(call: CallDraft) -> list[Alternatives]:
    """Give the integer parameters roles. Returns the alternatives, if names leave a real choice."""
    drafts = list(opened(call.arguments))
    arrays = [draft for draft in drafts if draft.role in (Role.X, Role.OUT, Role.WEIGHT)]
    x = next((draft for draft in arrays if draft.role is Role.X), None)
    integers = [draft for draft in drafts if draft.kind is Kind.INTEGER and draft.role is None]
    strides = [draft for draft in integers if names.is_stride(draft.name)]
    # A launcher's kernel_num or grid_size is no size of the data.
    settings = names.LAUNCH_SETTINGS if call.function.gpu else frozenset()
    integers = [
        draft
        for draft in integers
        if draft not in strides and settings.isdisjoint(words(draft.name))
    ]
    for draft in integers:
        _name(draft, arrays, call)
    _flatten_an_image(integers)
    heads = _count_heads(integers)
    _doubt_a_second_width(integers)
    free = [draft for draft in integers if draft.role is None and not draft.has_default]
    choices: list[Alternatives] = []
    if (width := call.function.fixed_width) and not (call.function.gpu or call.has(Role.WIDTH)):
        call.guesses.append(f"its width is fixed at {width}")
        for draft in (draft for draft in free if names.is_either_size(draft.name)):
            draft.take_for(Role.ROWS)
    elif x:
        choices = _share_out(free, x, call)
    split_rows(sorted(integers, key=heads.__contains__))  # A token's heads lie side by side.
    has_rows, has_width = call.has(Role.ROWS, Role.BATCH), call.has(Role.WIDTH)
    # Beside a size that may count all elements, a kernel's stride may be that of an axis.
    if call.function.gpu and any(draft.name == "size" for draft in integers if draft.may_be_count):
        has_rows = False
    if batch := next((draft for draft in integers if draft.role is Role.BATCH), None):
        of_batches = _name_batch_strides(strides, batch, arrays, bool(heads))
        strides = [draft for draft in strides if draft not in of_batches]
        has_width = has_width and not of_batches  # The gaps then lie between sequences.
    # Rows lie end to end. In a port for one row, a bare stride could mean either, so it is left.
    for draft in (draft for draft in strides if not draft.parameter.default):
        by_name = {"row", "col", "column"}.intersection(words(draft.name))
        if "row" in by_name or (not by_name and (has_rows or not call.has(Role.WIDTH))):
            _name_row_stride(draft, arrays, has_rows and has_width)
        elif by_name:
            _name_increment(draft, _strided_by(draft, arrays, "col", "column"))
    _settle_increments(integers + strides, call)
    return choices


def _name_batch_strides(
    strides: list[Draft], batch: Draft, arrays: list[Draft], has_heads: bool
) -> list[Draft]:
    """Give a role to each stride of the leading axis whose array is clear. Returns them all."""
    # A stride may be named for that axis, as `token_stride` is beside `tokens`.
    axis = {*_OF_A_BATCH, *(word.removesuffix("s") for word in words(batch.name)[-1:])} - {"row"}
    own = [draft for draft in strides if axis.intersection(words(draft.name))]
    if has_heads:
        axis.update(_OF_A_TOKEN)
        own = [draft for draft in strides if _WITHIN_A_TOKEN.isdisjoint(words(draft.name))]
    for draft in own:
        if (shifts := _strided_by(draft, arrays, *axis)) is not None:
            draft.role, draft.shifts = Role.BATCH_STRIDE, shifts
    return own


def _settle_increments(drafts: list[Draft], call: CallDraft) -> None:
    """Pass 1, and say so, where nothing tells the port how long a row is or where one starts."""
    has_rows = call.has(Role.ROWS, Role.BATCH)
    can_space = call.has(Role.WIDTH) and (call.has(Role.STRIDE) or not has_rows)
    increments = [draft for draft in drafts if draft.role is Role.INCREMENT]
    for draft in increments:
        if not can_space:
            draft.fix(1, Kind.INTEGER)
            draft.guess, draft.shifts = f"{draft.name} is taken to be 1", ()
        elif len(increments) == 1 and not has_rows and not _is_for_out_alone(draft, call):
            draft.shifts = ()  # It is for x, and perhaps for the output too.


def _is_for_out_alone(increment: Draft, call: CallDraft) -> bool:
    return increment.shifts == ("out",) and call.has(Role.OUT)


def _flatten_an_image(integers: list[Draft]) -> None:
    """Beside channels, make the height and the width 1. NCHW and NHWC are then alike."""
    sides = [draft for draft in integers if squashed(draft.name) in _SIDES]
    if len(sides) == 2 and any(
        draft.role is Role.WIDTH for draft in integers if draft not in sides
    ):
        for draft in sides:
            draft.fix(1, Kind.INTEGER)
            draft.guess = f"{draft.name} is taken to be 1"


def _doubt_a_second_width(integers: list[Draft]) -> None:
    """Beside `d`, `cols` may count tokens that stand in columns."""
    widths = [draft for draft in integers if draft.role is Role.WIDTH]
    for draft in widths if len(widths) > 1 else ():
        if squashed(draft.name) in names.COLUMNS:
            draft.take_for(Role.WIDTH)


def _count_heads(integers: list[Draft]) -> list[Draft]:
    """Beside the width of a head, the heads are rows, as in the norm of queries and keys."""
    about_heads = [draft for draft in integers if {"head", "heads"} & {*words(draft.name)}]
    has_width = any(draft.role is Role.WIDTH for draft in about_heads)
    heads = [draft for draft in about_heads if has_width and draft.role is None]
    for draft in heads:
        draft.take_for(Role.ROWS)
    return heads


def _name_row_stride(draft: Draft, arrays: list[Draft], may_exceed_width: bool) -> None:
    """Make it a STRIDE if it is clearly for x, for out or for both. Otherwise pass the width."""
    shifts = _strided_by(draft, arrays) if may_exceed_width else None
    draft.role, draft.shifts = Role.WIDTH if shifts is None else Role.STRIDE, shifts or ()


def _name_increment(draft: Draft, shifts: tuple[str, ...] | None) -> None:
    """Make it an INCREMENT if it is clearly for x, for out or for both. Otherwise pass 1."""
    if shifts is None or not {"x", "out"}.issuperset(shifts):
        draft.fix(1, Kind.INTEGER)
    else:
        draft.role, draft.shifts = Role.INCREMENT, shifts


def _strided_by(draft: Draft, arrays: list[Draft], *axis: str) -> tuple[str, ...] | None:
    """The array that a stride of this `axis` names: x, out or none. None for anything else."""
    neutral = ("stride", "pitch", "row", "ld", *axis)
    own = "".join(part for part in words(draft.name) if part not in neutral).removeprefix("ld")
    about = [array.label for array in arrays if own and _is_about([own], array)]
    about = about or {"y": ["out"], "o": ["out"], "in": ["x"]}.get(own, [])
    return tuple(about) if not own or about in (["x"], ["out"]) else None


def _name(draft: Draft, arrays: list[Draft], call: CallDraft) -> None:
    whole, parts = squashed(draft.name), words(draft.name)
    about = [array for array in arrays if _is_about(parts, array)]
    default = draft.parameter.default
    # In x[rows][d] and weight[d], the type says what each size is. In x[n], it does not.
    shaped = (
        draft.type.extents for draft in arrays if draft.role is Role.WEIGHT or draft.type.depth != 1
    )
    is_index = not ({"row", "col", "axis"} & set(parts) or _FRACTION.fullmatch(default or ""))
    if extents := next((extents for extents in shaped if draft.name in extents), None):
        draft.role = Role.WIDTH if extents[-1] == draft.name else Role.ROWS
    elif not names.OFFSETS.isdisjoint(parts) and is_index:
        draft.role, draft.shifts = Role.OFFSET, tuple(array.label for array in about)
    elif default and not (default.isdecimal() and int(default) > _LARGEST_AXIS):
        return  # An axis, or a size that the port works out for itself.
    elif call.function.gpu and not names.BLOCK_SIZES.isdisjoint((whole, *parts)):
        draft.fix(_USUAL_BLOCK, Kind.INTEGER)
        draft.guess = f"{draft.name} is taken to be {_USUAL_BLOCK}"
    elif call.function.gpu and names.size_role(parts[0]) is Role.ROWS and "per" in parts:
        draft.fix(1, Kind.INTEGER)
        draft.guess = f"{draft.name} is taken to be 1"
    elif not call.function.gpu and words(draft.name)[-1:] in (["threads"], ["nthreads"]):
        draft.fix(_THREADS, Kind.INTEGER)
    elif whole in names.AXES:
        draft.fix(-1, Kind.INTEGER)
    elif whole in names.INCREMENTS:
        named = tuple(array.label for array in arrays if f"inc{squashed(array.name)}" == whole)
        _name_increment(draft, named or names.INCREMENTS[whole])
    elif whole in names.SHAPES and draft.type.kind is Kind.UNKNOWN:
        draft.role = Role.SHAPE
    elif about and parts[-1] in _LENGTHS and not names.size_role(draft.name):
        draft.role = _length_of(about[0], parts[-1])
    elif whole != "dim" or draft.name in call.function.divisors or not _takes_axes(arrays):
        draft.role = names.size_role(draft.name)
        if default and not draft.role and whole in names.EITHER_SIZE:
            draft.role = Role.WIDTH


def _length_of(array: Draft, word: str) -> Role | None:
    if array.role is Role.WEIGHT:
        return Role.WIDTH
    if array.type.depth != 1:
        return Role.ROWS
    return None if array.role is Role.X and word == "size" else Role.COUNT  # input_size may be d.


def _is_about(parts: list[str], array: Draft) -> bool:
    """Whether the name is like x_offset or outLen, for that array."""
    rest = "".join(part for part in parts if part not in (*names.OFFSETS, *_LENGTHS))
    name = squashed(array.name)
    return bool(rest) and (rest in (name, array.label) or name.startswith(rest))


def _takes_axes(arrays: list[Draft]) -> bool:
    """Whether the input may be a tensor, where `dim` tends to be an axis."""
    types = [(array.type.guesses or (array.type,))[0] for array in arrays if array.role is Role.X]
    return any(type.depth is None for type in types)


def _share_out(free: list[Draft], x: Draft, call: CallDraft) -> list[Alternatives]:
    """Give roles to sizes such as n, which may be the width or the count of rows."""
    divisors = call.function.divisors
    if not call.has(Role.WIDTH):
        dividing = [draft for draft in free if draft.name in divisors]
        lone_rows = [draft for draft in call.arguments if draft.role is Role.ROWS]
        if len(dividing) == 1 and (len(free) > 1 or names.is_either_size(free[0].name)):
            width = dividing[0]
        elif len(free) == 1 and not x.type.sized and _asks_its_own_width(call):
            free[0].take_for(Role.ROWS)
            free[0].may_be_count = x.type.depth == 1
            return []
        elif len(free) == 1 and _must_be_width(free[0], x, call):
            width = free[0]
        elif {draft.name.lower() for draft in free} == {"m", "n"} and not dividing:
            width = free[1]
            width.take_for(Role.WIDTH)
        elif (
            not free and len(lone_rows) == 1 and lone_rows[0].name in divisors and not x.type.sized
        ):
            width = lone_rows[0]
        else:
            return _offer(free)
        width.role = Role.WIDTH
        free = [draft for draft in free if draft is not width]
        if len(free) == 1 and not call.has(Role.ROWS) and not x.type.sized:
            free[0].role, free[0].may_be_count = Role.ROWS, x.type.depth == 1
            if not names.is_either_size(free[0].name):
                free[0].take_for(Role.ROWS)
    for draft in free:
        if draft.role is None and names.is_either_size(draft.name):
            total = call.has(Role.ROWS) and words(draft.name)[-1] in _LENGTHS
            draft.role = Role.COUNT if total else Role.ROWS
            draft.may_be_count = x.type.depth == 1 and not total
    # A plural such as `frames` counts something. Any other name may be a switch's or an index's.
    plurals = [draft for draft in free if draft.role is None and _PLURAL.search(draft.name)]
    if len(plurals) == 1 and not (x.type.sized or call.has(Role.ROWS, Role.BATCH, Role.COUNT)):
        plurals[0].take_for(Role.ROWS)
        plurals[0].may_be_count = x.type.depth == 1
    return []


def _asks_its_own_width(call: CallDraft) -> bool:
    """Whether it is a method that may take the width from the length of its object's weight."""
    function = call.function
    holds_weights = function.owner is not None and not call.weights()
    return holds_weights and bool(function.divisors and function.mentions.intersection(_LENGTHS))


def _must_be_width(draft: Draft, x: Draft, call: CallDraft) -> bool:
    if not x.type.sized:
        return True
    flat = x.type.depth == 1 and squashed(draft.name) != "dim"
    return names.is_either_size(draft.name) and (flat or call.has(Role.ROWS))


def _offer(free: list[Draft]) -> list[Alternatives]:
    width, rows = (Role.WIDTH, ""), (Role.ROWS, "")
    if len(free) == 2:
        return [[{free[0]: rows, free[1]: width}, {free[0]: width, free[1]: rows}]]
    if len(free) == 1 and squashed(free[0].name) == "dim":
        free[0].constant = -1
        return [[{free[0]: (Role.CONSTANT, "")}, {free[0]: width}]]
    if len(free) == 1 and names.is_either_size(free[0].name):
        return [[{free[0]: rows}, {free[0]: width}]]
    return []
