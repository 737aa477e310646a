"""How one function is called: what the binder decides, and a runner renders.

A request is a list of values. The core computes all of them (sizes, blank output buffers,
padding), so a harness only converts the value in each argument's slot to that argument's type.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Generic, NamedTuple

from normcheck.toolkit.signature import C, Constructor, F, Function, Parameter, T, Type

ADDEND = "residual"
"""The label of a fused add's second input, where the gradient of its norm is checked.

It gets every other column of x, so that the two add up to x exactly.
"""
SUM_GRADIENT = "dsum"
"""The label of the gradient that reaches a fused add's sum from later layers."""


class Role(Enum):
    # These four carry no value in the request, so a runner must handle each itself.
    DEFAULT = "_"
    NULL = "null"
    RECORD = "record"
    SAVED = "saved"
    # To a runner, each of the rest is just the value in a slot.
    X = "x"
    OUT = "out"
    WEIGHT = "weight"
    INPUT = "input"
    RESULT = "result"
    EPSILON = "epsilon"
    WIDTH = "d"
    SHAPE = "shape"
    ROWS = "rows"
    BATCH = "batch"
    STEPS = "steps"
    COUNT = "count"
    OFFSET = "offset"
    STRIDE = "stride"
    BATCH_STRIDE = "batch_stride"
    INCREMENT = "increment"
    ROW_SCRATCH = "row_scratch"
    SCRATCH = "scratch"
    CONSTANT = "constant"


ARRAY_ROLES = (
    *(Role.X, Role.OUT, Role.WEIGHT, Role.INPUT, Role.RESULT),
    *(Role.ROW_SCRATCH, Role.SCRATCH),
)
"""X is the op's first input and OUT its first output; INPUT and RESULT are the further ones."""
STRIDES = (Role.STRIDE, Role.BATCH_STRIDE)


class Part(NamedTuple, Generic[T]):
    """One step into a compound value: a field of a `Structure`, or one of `Function.members`."""

    position: int
    name: str
    type: Type[T]

    @property
    def key(self) -> int | str:
        return self.name or self.position


class Place(NamedTuple, Generic[T]):
    """Where to find a value after a call: in the result, in the object or in an argument."""

    path: tuple[Part[T], ...] = ()
    """The fields to follow, starting from the return value."""
    in_object: bool = False
    """Whether the path starts at the method's own object instead."""
    argument: int | None = None
    """The position of the argument that holds the value. If this is set, `path` is not used."""


class Argument(NamedTuple, Generic[T]):
    parameter: Parameter[T]
    role: Role
    type: Type[T]
    """The parameter's type, with whatever was UNKNOWN or generic filled in."""
    slot: int = -1
    optional: bool = False
    """Whether the request may omit the value. A weight is then null; others take their defaults."""
    fields: tuple["Argument[T]", ...] = ()
    """For a RECORD: an argument for each field of the struct."""
    array: str = ""
    """The array's name in the spec, such as "gamma", where the role alone does not identify it."""
    constant: float = 0.0
    shifts: tuple[str, ...] = ()
    """For an OFFSET or a STRIDE: the arrays that it applies to. Empty if its name does not say."""
    may_be_count: bool = False
    """For ROWS: whether the parameter's name could also mean the total number of elements."""
    place: Place[T] | None = None
    """Where a SAVED is found after the forward call, or an `Output.further` after the main call."""
    receives: str = ""
    """For an input: the name of the further output that the port may overwrite it with."""
    must_receive: bool = False
    """Whether the parameter's type shows that the port does overwrite it with `receives`."""

    @property
    def label(self) -> str:
        return self.array or self.role.value


class Instance(NamedTuple, Generic[T, C]):
    """How to construct the object that a method is called on."""

    constructor: Constructor[T, C]
    arguments: tuple[Argument[T], ...]
    assignments: tuple[Argument[T], ...]
    """The fields to set after construction."""


class Forward(NamedTuple, Generic[T, C, F]):
    """The forward call that precedes each backward call, on the same object if there is one."""

    function: Function[T, C, F]
    arguments: tuple[Argument[T], ...]
    output: "Output[T]"
    is_differentiated: bool = False
    """Whether the backward pass is the framework's autograd of this call, not a function.

    The result then holds the gradient of each array argument, under that argument's label.
    """


class Output(NamedTuple, Generic[T]):
    """Where to find the output when it is returned or stored, not written to an argument."""

    returned: Type[T]
    """What the function returns, as the runner reported it."""
    path: tuple[Part[T], ...] = ()
    """The fields that lead from the return value to the array."""
    in_object: bool = False
    """Whether `path` starts at the method's own object. A returned array still takes priority."""
    keys: tuple[str, ...] = ()
    """For a result whose fields are known only at run time: the names to look for, best first."""
    name: str = ""
    """The output's name in the spec."""
    guessed: tuple[str, ...] = ()
    """The outputs that were told apart only by their order, which counts as a guess."""
    further: tuple[Argument[T], ...] = ()
    """The further outputs, such as the mean, that the function returns or leaves in its object.

    Each has a slot in the reply, but matches no parameter of the function.
    """


class Launch(NamedTuple, Generic[T]):
    """How a GPU kernel is started."""

    text: str
    """The source between the kernel's name and its arguments, such as `<float><<<rows, 256>>>`."""
    sizes: tuple[Argument[T], ...]
    """The sizes that `text` uses, each named by the word that stands for it there, such as rows."""


class Binding(NamedTuple, Generic[T, C, F]):
    function: Function[T, C, F]
    arguments: tuple[Argument[T], ...]
    """One for each of the function's parameters."""
    instance: Instance[T, C] | None
    precision: str
    """The precision that it is judged at, and the one to instantiate a generic function with."""
    output: Output[T]
    guesses: tuple[str, ...] = ()
    """A phrase for each choice that neither the source's names and types nor `--call` settled.

    They are printed with the verdict, and the port fails only on evidence that they were right.
    """
    forward: Forward[T, C, F] | None = None
    trains: bool = False
    """Whether the backward function also updates its weights, as a training step does."""
    launch: Launch[T] | None = None
    axes_guess: str = ""
    """The one of the guesses that says that each row of a matrix is a token, if any."""

    @property
    def launch_text(self) -> str:
        return self.launch.text if self.launch else ""

    @property
    def functions(self) -> tuple[Function[T, C, F], ...]:
        """The functions that are called, in order: the forward one, if any, then the main one."""
        return (self.forward.function, self.function) if self.forward else (self.function,)

    def values(self) -> list[Argument[T]]:
        """The arguments that have a slot, in the order of the request."""
        made = (*self.instance.arguments, *self.instance.assignments) if self.instance else ()
        earlier = self.forward.arguments if self.forward else ()
        sizes = self.launch.sizes if self.launch else ()
        every = leaves((*self.arguments, *sizes, *made, *earlier, *self.output.further))
        return sorted(every, key=lambda argument: argument.slot)

    def find(self, role: Role) -> Argument[T] | None:
        return next((argument for argument in self.values() if argument.role is role), None)

    @property
    def x(self) -> Argument[T]:
        """The first input.

        A returned pointer has no length, so it is read in this input's shape.
        """
        # It is asked for in every call, and is nearly always an argument.
        passed = (argument for argument in self.arguments if argument.role is Role.X)
        return next(passed, None) or next(each for each in self.values() if each.role is Role.X)

    def tensors(self) -> Iterator[Type[T]]:
        """Each type in the call that is a tensor object, including those nested in another."""
        for type in (self.function.returns, *(value.type for value in self.values())):
            while type.tensor:
                yield type
                type = type.tensor.data.type

    @property
    def further(self) -> dict[str, Argument[T]]:
        """The buffers and places of further outputs, such as the mean, by the outputs' names."""
        own = leaves((*self.output.further, *self.arguments))
        statistics = [value for value in own if value.role is Role.ROW_SCRATCH and value.array]
        results = [value for value in self.values() if value.role is Role.RESULT]
        return {value.array: value for value in (*statistics, *results)}

    @property
    def returns_a_statistic(self) -> bool:
        """Whether its whole result is a statistic, so that the output must be in an argument."""
        lone = (value for value in self.output.further if value.place == Place())
        return any(value.role is Role.ROW_SCRATCH for value in lone)

    @property
    def further_outputs(self) -> tuple[str, ...]:
        """The names of all the further outputs that the function may give."""
        received = {value.receives: value for value in self.values() if value.receives}
        return tuple({**self.further, **received})

    @property
    def has_switch(self) -> bool:
        """Whether some argument was set to a constant, or left to its default."""
        return any(argument.role in (Role.CONSTANT, Role.DEFAULT) for argument in self.arguments)

    @property
    def renew_slot(self) -> int:
        """The slot after the last argument.

        It holds 1 to construct a new object, 0 to reuse the old.
        """
        return len(self.values())


def leaves(arguments: tuple[Argument[T], ...]) -> Iterator[Argument[T]]:
    """The arguments that carry a value, with each record replaced by its fields."""
    for argument in arguments:
        if argument.role is Role.RECORD:
            yield from leaves(argument.fields)
        elif argument.role not in (Role.DEFAULT, Role.NULL, Role.SAVED):
            yield argument
