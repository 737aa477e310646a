"""What a runner reports of a source file, in one form for every language.

These are named tuples, here and elsewhere, because a dataclass costs most of a millisecond to
define, and start-up is most of a run.
"""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from normcheck.toolkit.code import Code, Routine
from normcheck.toolkit.launches import Gpu

# A runner keeps its own data in the `native` fields, which the core passes on unread. T is the type
# of that data in a Type, C in a Constructor and F in a Function. The core omits them.
if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=Any)
    C = typing_extensions.TypeVar("C", default=Any)
    F = typing_extensions.TypeVar("F", default=Any)
else:
    T, C, F = map(TypeVar, "TCF")

_NO_NOTES: Any = None


class Kind(Enum):
    ARRAY = "array"
    REAL = "real"
    INTEGER = "integer"
    NUMBER = "number"
    """An integer or a real, as in JavaScript: the binder decides which by the name."""
    SIZES = "sizes"
    """A list of integers."""
    BOOLEAN = "boolean"
    RECORD = "record"
    """A struct or an options object that the runner can make from its `fields`."""
    NOTHING = "nothing"
    UNKNOWN = "unknown"
    """Not annotated: the binder decides by the name."""
    OTHER = "other"
    """A type that the runner cannot make."""


BITS16 = "bits16"
"""The element type of 16-bit integers that hold floats. They travel as whole numbers."""


MOST_AXES = 4
"""The highest rank that a project's own tensor is given, as many have room for no more."""


class Type(NamedTuple, Generic[T]):
    kind: Kind
    text: str = ""
    """The type as the source spells it."""
    element: str = "float64"
    """For an ARRAY or a REAL: float64, float32, float16, bfloat16 or BITS16."""
    generic: bool = False
    """Whether `element` is only the usual choice, which `--dtype` replaces."""
    depth: int | None = 1
    """Levels of nesting. None for an array or tensor that carries a shape of any rank."""
    sized: bool = True
    """False for a bare pointer, which does not know its length."""
    writable: bool = False
    """Whether the caller sees what the function writes into it."""
    declared_mutable: bool = False
    """Whether it is explicitly mutable, as `T&` and `&mut T` are, and a bare pointer is not."""
    is_framework_tensor: bool = False
    """Whether it is a framework's tensor, which callers and autograd expect to be left unchanged.
    """
    has_open_axes: bool = False
    """For a matrix: whether it checks its indices, and may hold a token per column, not per row."""
    growable: bool = False
    """Whether the function can append to it."""
    extents: tuple[str, ...] = ()
    """The size of each level as written, for `double x[rows][d]`; "" where none is given."""
    fields: tuple["Parameter[T]", ...] = ()
    guesses: tuple["Type[T]", ...] = ()
    """The array types to try, in order, where the source leaves that open."""
    promised: str = ""
    """For one of `guesses`: the union member that it stands for. The port must pass on each."""
    native: T = _NO_NOTES
    structure: "Structure[T] | None" = None
    """The fields and constructors, if the type is a struct, a class or a tuple."""
    axes: "Axes | None" = None
    """How the code indexes an array that may really be a shape, or the shape of a tensor."""
    tensor: "Tensor[T] | None" = None
    """Set by the binder when it finds that `structure` is a tensor, and so makes it an ARRAY."""
    item: "Structure[T] | None" = None
    """For a list of objects, which may be boxed numbers: their structure. `depth` is the list's."""
    box: "Tensor[T] | None" = None
    """Set by the binder for a list of boxed numbers: how each `item` holds its number."""
    is_optional: bool = False
    """Whether the type itself allows for no value, as `std::optional` and `| None` do."""
    assumption: str = ""
    """What is guessed of an array, worded to follow its name, such as "holds float32"."""


class Parameter(NamedTuple, Generic[T]):
    name: str
    type: Type[T]
    default: str | None = None
    """The source text of its default value, if it may be left out.

    It is "" where leaving it out merely gives zero or nothing, as with a C struct's field.
    """


class Constructor(NamedTuple, Generic[T, C]):
    """One way to make an object: a constructor, a factory or a struct literal."""

    parameters: tuple[Parameter[T], ...] = ()
    native: C = _NO_NOTES
    last_resort: bool = False
    """Whether to use it only if no other will do, as with a literal that bypasses a factory."""
    routine: Routine | None = None
    stores: tuple[tuple[str, str], ...] = ()
    """(parameter, field) for each parameter that it only stores. The field is "" if it does not."""
    name: str = ""
    """For a tensor's factory: the function's name."""
    assumption: str = ""
    """What is guessed in making an object this way, as a phrase for `Binding.guesses`."""


class Structure(NamedTuple, Generic[T]):
    """The parts of a compound type. The binder decides if it is a tensor, or holds the output."""

    fields: tuple[Parameter[T], ...]
    constructors: tuple[Constructor[T, T], ...] = ()
    """The ways in which the runner can make a value. One with no parameters makes a blank one."""
    is_tuple: bool = False
    is_whole: bool = False
    """Whether the runner can pass it as one array even if no field is a list of sizes."""
    getters: tuple[Parameter[T], ...] = ()
    """What the runner can read but not assign, such as the result of `shape()`."""
    is_remade: bool = False
    """Whether the runner can do so if a constructor takes the sizes, also in an object's field."""


class Axes(NamedTuple):
    """How a function indexes an argument that may be a shape."""

    least: int
    """The fewest entries that the shape must have. 0 if a plain number will do."""
    reads_last: bool = False
    """Whether the code reads the last entry, whatever the length, as `shape[-1]` does."""


class Tensor(NamedTuple, Generic[T]):
    """How a struct or class represents an array: which field has the data, and which the sizes."""

    data: Parameter[T]
    """The field that holds the numbers."""
    measures: Mapping[str, Parameter[T]]
    """The size fields, by meaning: any of rows, cols, stride, count, rank, shape and strides."""
    constructor: Constructor[T, T] | None = None
    """None if the object exists already, and only gets new numbers."""
    arguments: tuple[str, ...] = ()
    """What to pass for each constructor parameter: "data", a key of `measures`, or "" for nothing.

    "batch" and "steps" are the first two of three axes. If the constructor is given nothing at all,
    the runner assigns the measures afterwards.
    """


class Owner(NamedTuple, Generic[T, C]):
    """The class of a method that needs an object."""

    constructors: tuple[Constructor[T, C], ...] = (Constructor(),)
    fields: tuple[Parameter[T], ...] = ()
    """What the runner can assign once the object is made, private fields included."""
    routines: tuple[Routine, ...] = ()
    """The class's methods and constructors, including inherited ones."""
    blank: frozenset[str] = frozenset()
    """The fields that are zero or null until some code sets them, spelled as in `Code`."""
    receiver: Parameter[T] | None = None
    """`self` as an ordinary parameter, if the runner can pass it so.

    In `x.norm()` it is the input.
    """


class Function(NamedTuple, Generic[T, C, F]):
    name: str
    line: int
    parameters: tuple[Parameter[T], ...]
    """Without the receiver."""
    returns: Type[T]
    """The return type, with any Option or Result unwrapped. In a Binding, the output's type."""
    scope: tuple[str, ...] = ()
    """The namespaces, modules and classes around it, outermost first."""
    owner: Owner[T, C] | None = None
    """None for a free or static function."""
    mentions: frozenset[str] = frozenset()
    """The names in its body, which tell an entry point from its helpers."""
    divisors: frozenset[str] = frozenset()
    """The names that its body divides by, which tell a width from a count of rows."""
    native: F = _NO_NOTES
    routine: Routine | None = None
    code: Code | None = None
    by_products: tuple[tuple[int | str, str], ...] = ()
    """(key, output name) for each value returned beside the output, if the harness can send it."""
    members: tuple[tuple[int | str, str], ...] = ()
    """(key, name) for every value that is returned together. A key may stand in for a field."""
    result_name: str = ""
    """The variable that its last statement returns, if that is all that it returns."""
    inner_members: tuple[tuple[int | str, int | str, str], ...] = ()
    """(key in `members`, key inside that member, name), where a member holds several values."""
    differentiates: str = ""
    """For a custom backward pass: the qualified name of the forward function that it belongs to."""
    gradient_count: int | None = None
    """For such a pass: how many gradients it returns, if its callers give no more arguments."""
    alias_of: str = ""
    """The qualified name of the function that this one is only another name for."""
    borrowed_name: str = ""
    """A name that tells the op where its own does not, as that of the kernel that `solve` runs."""
    fixed_width: int = 0
    """The constant that its body loops up to and divides by, if it divides by no other size."""
    gpu: Gpu | None = None
    """None unless it is a kernel that takes a `<<<...>>>`, or launches one."""

    @property
    def telling_name(self) -> str:
        return self.borrowed_name or self.name

    @property
    def is_kernel(self) -> bool:
        return bool(self.gpu and self.gpu.likely_launches)

    @property
    def qualified_name(self) -> str:
        return ".".join((*self.scope, self.name))


class Uncallable(NamedTuple):
    """A name that the file defines, but not as a function that the runner can call."""

    name: str
    line: int
    reason: str
    """A few words, such as "under an #if that is off" or "made by a macro"."""
    scope: tuple[str, ...] = ()


class Outline(NamedTuple, Generic[T, C, F]):
    functions: tuple[Function[T, C, F], ...]
    well_formed: bool = True
    """False if the parser met a syntax error.

    If no function is found, the compiler is asked why.
    """
    uncallable: tuple[Uncallable, ...] = ()
    """The report lists any of these that is named like an op as not checked."""
    unread: Callable[[], str] = str
    """Gives a further line that names the files which were not found, and may define a type."""
