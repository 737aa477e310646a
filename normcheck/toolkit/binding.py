"""How one function is called: what the binder decides, and a runner renders.

A request is a list of values. The core computes all of them (sizes, blank output buffers,
padding), so a harness only converts the value in each argument's slot to that argument's type.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Generic, NamedTuple

from normcheck.toolkit.signature import C, Constructor, F, Function, Parameter, T, Type


class Role(Enum):
    # A runner must tell these three apart. They have no slot.
    DEFAULT = "_"
    NULL = "null"
    RECORD = "record"
    # To a runner, each of the rest is just the value in a slot.
    X = "x"
    OUT = "out"
    WEIGHT = "weight"
    EPSILON = "epsilon"
    WIDTH = "d"
    SHAPE = "shape"
    ROWS = "rows"
    BATCH = "batch"
    STEPS = "steps"
    COUNT = "count"
    OFFSET = "offset"
    STRIDE = "stride"
    ROW_SCRATCH = "row_scratch"
    SCRATCH = "scratch"
    CONSTANT = "constant"


ARRAY_ROLES = (Role.X, Role.OUT, Role.WEIGHT, Role.ROW_SCRATCH, Role.SCRATCH)


class Argument(NamedTuple, Generic[T]):
    parameter: Parameter[T]
    role: Role
    type: Type[T]
    """The parameter's type, with whatever was UNKNOWN or generic filled in."""
    slot: int = -1
    optional: bool = False
    """Whether its slot may hold no value. A weight is then null; others take their defaults."""
    fields: tuple["Argument[T]", ...] = ()
    """For a RECORD, one for each of its type's fields."""
    weight: str = ""
    """For a WEIGHT, its name in the spec. For a ROW_SCRATCH that is judged, its output's name."""
    constant: float = 0.0
    shifts: tuple[str, ...] = ()
    """For an OFFSET or a STRIDE, the arrays that it is for. Empty if its name does not say."""
    may_be_count: bool = False
    """For ROWS, whether its name could as well mean the count of all elements."""

    @property
    def label(self) -> str:
        return self.weight or self.role.value


class Instance(NamedTuple, Generic[T, C]):
    """How the object of a method is made."""

    constructor: Constructor[T, C]
    arguments: tuple[Argument[T], ...]
    assignments: tuple[Argument[T], ...]
    """Fields to set once it is made."""


class Part(NamedTuple, Generic[T]):
    """One of the fields of a `Structure`."""

    position: int
    name: str
    type: Type[T]


class Output(NamedTuple, Generic[T]):
    """Where the output is, unless it is in an argument."""

    returned: Type[T]
    """What the function returns, as the runner reported it."""
    path: tuple[Part[T], ...] = ()
    """From there to the array."""
    in_object: bool = False
    """Whether the path starts at the method's own object instead."""
    keys: tuple[str, ...] = ()
    """For a result whose fields show only as it runs: the names to look for, best first."""
    further: tuple[tuple[str, int | str], ...] = ()
    """The spec's further outputs that are returned too: each name, with its key in the result."""


class Binding(NamedTuple, Generic[T, C, F]):
    function: Function[T, C, F]
    arguments: tuple[Argument[T], ...]
    """One for each of the function's parameters."""
    instance: Instance[T, C] | None
    precision: str
    """The precision that it is judged at, and the one to instantiate a generic function with."""
    output: Output[T]
    guesses: tuple[str, ...] = ()
    """What neither the source's names and types nor `--call` stated, a phrase for each.

    They are printed with the verdict, and the port fails only on evidence that they were right.
    """

    def values(self) -> list[Argument[T]]:
        """The arguments that have a slot, in the order of the request."""
        made = (*self.instance.arguments, *self.instance.assignments) if self.instance else ()
        return sorted(leaves((*self.arguments, *made)), key=lambda argument: argument.slot)

    def find(self, role: Role) -> Argument[T] | None:
        return next((argument for argument in self.values() if argument.role is role), None)

    @property
    def x(self) -> Argument[T]:
        """The input. A returned pointer, which has no length, is read in this one's shape."""
        return next(argument for argument in self.values() if argument.role is Role.X)

    def tensors(self) -> Iterator[Type[T]]:
        """The types of the call that are objects standing for arrays, and those inside them."""
        for type in (self.function.returns, *(value.type for value in self.values())):
            while type.tensor:
                yield type
                type = type.tensor.data.type

    @property
    def statistics(self) -> dict[str, Argument[T]]:
        """The buffers for further outputs, such as the mean, by the outputs' names."""
        buffers = (value for value in self.values() if value.role is Role.ROW_SCRATCH)
        return {value.weight: value for value in buffers if value.weight}

    @property
    def further_outputs(self) -> tuple[str, ...]:
        """The names of all that it gives, in buffers or in its result."""
        return tuple({**self.statistics, **dict(self.output.further)})

    @property
    def has_switch(self) -> bool:
        """Whether it has an argument that was set to a constant, or left to its default."""
        return any(argument.role in (Role.CONSTANT, Role.DEFAULT) for argument in self.arguments)

    @property
    def renew_slot(self) -> int:
        """A scalar after the arguments: 1 to make the object afresh, 0 to keep it if it exists."""
        return len(self.values())


def leaves(arguments: tuple[Argument[T], ...]) -> Iterator[Argument[T]]:
    """The arguments that carry a value, with records opened."""
    for argument in arguments:
        if argument.role is Role.RECORD:
            yield from leaves(argument.fields)
        elif argument.role not in (Role.DEFAULT, Role.NULL):
            yield argument
