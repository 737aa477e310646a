"""The lines of glue that fill arguments and fields from their slots, and read them back."""

from collections.abc import Iterator

from normcheck.toolkit.binding import ARRAY_ROLES, Argument, Role
from normcheck.toolkit.signature import Kind

from .native import GENERIC, InputForm, built_in, vector_of
from .storage import Holding, Layout, Passing, Storage, Tensor, layout_of

HARNESS = "::normcheck_harness"

_OPEN_SCALARS = {Kind.REAL: "double", Kind.INTEGER: "int", Kind.BOOLEAN: "bool"}


class Values:
    """`lasting` ones are an object's: they outlive the request, and are not read back."""

    def __init__(self, names: Iterator[str], precision: str, is_c: bool, lasting: bool) -> None:
        self._names, self._precision, self._is_c, self._lasting = names, precision, is_c, lasting
        self.before: list[str] = []
        self.after: list[str] = []
        self.variables: dict[int, str] = {}
        """The name of the variable for each slot that is an argument of its own."""

    def make(self, argument: Argument) -> str:
        """The expression to pass, if any. It has the parameter's own type, to pick an overload."""
        holding = _holding(argument)
        declared = holding.declared
        if argument.role is Role.DEFAULT and not holding.idle:
            return ""
        if argument.role is Role.NULL:
            return "0" if self._is_c else "nullptr" if declared.form is InputForm.POINTER else "{}"
        name = self.variables[argument.slot] = next(self._names)
        if holding.layout and (tensor := holding.layout.tensor) and tensor.takes_shape:
            holding = holding._replace(making=_shape(str(argument.slot), tensor))
        self.before.append(self._declaration(name, holding))
        read_back = len(self.after)
        self.assign(argument, name)
        if holding.passing is Passing.MOVED:
            del self.after[read_back:]
            return f"static_cast<{holding.variable} &&>({name})"
        if holding.passing is Passing.PER_ROW:
            return f"normcheck_for_each_row({name})"
        sign = {Passing.ADDRESS: "&", Passing.POINTEE: "*"}.get(holding.passing, "")
        if self._is_c or declared.referent.form is InputForm.AUTO:
            return sign + name
        return f"static_cast<{declared}>({sign}{name})"

    def assign(self, argument: Argument, place: str) -> None:
        holding = _holding(argument)
        if argument.role is Role.RECORD:
            for field in argument.fields:
                member = f"{place}.{field.parameter.name}"
                if _holding(field).passing is not Passing.ADDRESS:
                    self.assign(field, member)
                elif pointer := self.make(field):
                    self.before.append(f"{member} = {pointer};")
        elif argument.role in (Role.DEFAULT, Role.NULL):
            return
        elif holding.layout:
            self._load(argument, place, holding, holding.layout)
        else:
            scalar = holding.variable
            target = f"*({scalar.mutable} *)&{place}" if scalar.const else place
            value = f"({scalar.mutable})normcheck_scalar({argument.slot})"
            condition = f"if (normcheck_given({argument.slot})) " if argument.optional else ""
            self.before.append(f"{condition}{target} = {value};")

    def begin(self, slot: str, name: str, layout: Layout, loose: bool = False) -> list[str]:
        traits = ["NORMCHECK_TABLES"] if layout.storage is Storage.TABLES else []
        if loose:
            traits.append("NORMCHECK_LOOSE")
        depth = len(layout.extents)
        lines = [f'normcheck_begin({slot}, "{name}", {depth}, {" | ".join(traits) or 0});']
        fixed = ((level, extent) for level, extent in enumerate(layout.extents) if extent)
        return lines + [f"normcheck_fix({slot}, {level}, {extent});" for level, extent in fixed]

    def put(self, slot: str, place: str, layout: Layout) -> str:
        if tensor := layout.tensor:
            parts = f"{place}, {place}.{tensor.shape}, {place}.{tensor.data}"
            return f"{HARNESS}::put_tensor({slot}, {parts});"
        if layout.storage is Storage.CONTAINER:
            return f"{HARNESS}::put({slot}, {place});"
        address = f"&{place}" if layout.storage is Storage.INLINE else place
        return f"normcheck_put_array({slot}, {self._element(layout)}, {address});"

    def _load(self, argument: Argument, place: str, holding: Holding, layout: Layout) -> None:
        slot, name = str(argument.slot), argument.parameter.name
        if holding.member:
            place += f".{holding.member}"
        if holding.passing is Passing.POINTEE:
            layout = layout._replace(storage=Storage.BUFFER)
        if layout.tensor:
            load = self._load_tensor(slot, place, layout, layout.tensor)
        elif layout.storage is Storage.INLINE:
            load = f"normcheck_copy({slot}, {self._element(layout)}, &{place});"
        elif layout.storage is not Storage.CONTAINER:
            load = f"normcheck_point({slot}, {self._element(layout)}, &{place});"
        elif holding.member and layout.sized:
            load = f'{HARNESS}::reload({slot}, {place}, "{name}");'
        else:
            load = f"{HARNESS}::load({slot}, {place});"
        self.before += [*self.begin(slot, name, layout, holding.loose), load]
        self.after.append(self.put(slot, place, layout))

    def _load_tensor(self, slot: str, place: str, layout: Layout, tensor: Tensor) -> str:
        data = f"{place}.{tensor.data}"
        shape = "" if tensor.takes_shape else f"{place}.{tensor.shape} = {_shape(slot, tensor)}; "
        load = f"normcheck_copy({slot}, {self._element(layout)}, &{data}[0]);"
        load = f"{HARNESS}::load({slot}, {data});" if layout.growable else load
        return f"{shape}{load} normcheck_note_address({slot}, &{place});"

    def _declaration(self, name: str, holding: Holding) -> str:
        variable = holding.variable
        if self._is_c:
            # Any pointer takes a void *, one to a variable-length array included.
            is_buffer = holding.layout and holding.passing is not Passing.ADDRESS
            return f"void *{name};" if is_buffer else f"{variable} {name} = {{0}};"
        if self._lasting or variable.form is InputForm.CLASS:
            duration = "static " if self._lasting else ""
            held = f"{duration}{HARNESS}::Held<{variable}> {name}_held;"
            fresh = f"new (__typeof__({variable}))({holding.making})"
            return f"{held} auto &{name} = {name}_held.hold({fresh});"
        # A container outlives the call, so that the next can be given the very same one.
        is_kept = holding.layout and holding.layout.storage is Storage.CONTAINER
        return f"{'static ' if is_kept else ''}{variable} {name}{{}};"

    def _element(self, layout: Layout) -> str:
        number = layout.number
        if number.name == "long double":
            return "NORMCHECK_LONG_DOUBLE"
        element = self._precision if number.name == GENERIC.name else number.element
        return f"NORMCHECK_{element.upper()}"


def shares_buffer(x: Argument, out: Argument) -> bool:
    """Whether both are pointers or spans that can lead to one buffer of the harness's."""

    def buffer(argument: Argument) -> object:
        holding = _holding(argument)
        layout = holding.layout
        if not layout or layout.tensor or holding.loose:
            return None
        is_pointer = layout.storage is Storage.BUFFER or holding.passing is Passing.POINTEE
        if is_pointer or holding.variable.template == "span":
            return (str(layout.number.mutable), tuple(filter(None, layout.extents[1:])))
        is_tables = layout.storage is Storage.TABLES
        return (str(layout.number.mutable), len(layout.extents)) if is_tables else None

    return buffer(x) is not None and buffer(x) == buffer(out)


def shares_object(x: Argument, out: Argument) -> bool:
    """Whether the variable for out can be passed for x too, as a reference to a vector can."""
    first, second = _holding(x), _holding(out)
    is_alike = (
        str(first.variable) == str(second.variable) and first.variable.form is not InputForm.POINTER
    )
    return is_alike and Passing.MOVED not in (first.passing, second.passing)


def _shape(slot: str, tensor: Tensor) -> str:
    return f"{HARNESS}::shape<{tensor.shape_type}>({slot})"


def _holding(argument: Argument) -> Holding:
    """Where a template leaves the type open, the role decides it."""
    holding: Holding = argument.parameter.type.native
    if holding.variable.form is not InputForm.AUTO:
        return holding
    if argument.role in ARRAY_ROLES:
        vector = vector_of(argument.type.depth or 1)
        return holding._replace(variable=vector, layout=layout_of(vector))
    return holding._replace(variable=built_in(_OPEN_SCALARS.get(argument.type.kind, "double")))
