"""What a function reads besides its arguments, and whether our call gives that its true value."""

from collections.abc import Collection, Iterator

from normcheck.binder import names
from normcheck.common.errors import LoadError
from normcheck.toolkit.code import Body, Routine
from normcheck.toolkit.naming import squashed, words
from normcheck.toolkit.signature import Constructor, Function, Kind

_WIDTHS = names.WIDTHS | names.EITHER_SIZE | names.SHAPES | names.OBJECT_WIDTHS


def usable_constructors(function: Function) -> list[Constructor]:
    """The constructors that can make the object ready. Those that set less are a last resort."""
    assert function.owner
    constructors = function.owner.constructors
    literals = (way.parameters for way in constructors if way.last_resort)
    reads_size = any(
        field.type.kind is Kind.INTEGER and field.default is None
        for fields in literals
        for field in fields
    )
    # A factory with no parameters cannot know the width.
    usable = [way for way in constructors if way.parameters or not reads_size]
    code, routine = function.code, function.routine
    if len(usable) < 2 or not code or not routine:
        return usable
    needed = code.reads(routine) & function.owner.blank
    filled = {
        way.routine: {
            name for reached in code.reach([way.routine]) for name in reached.body.assigns
        }
        & needed
        for way in usable
        if way.routine
    }
    # Such as the empty constructor that a serialisation library asks for.
    poorer = {maker for maker in filled if any(filled[maker] < other for other in filled.values())}
    return [way._replace(last_resort=True) if way.routine in poorer else way for way in usable]


def idle_parameters(method: Function, constructor: Constructor) -> set[str]:
    """The constructor's parameters that the method cannot depend on, such as a layer's name."""
    if not (constructor.stores and method.owner and method.code and method.routine):
        return set()
    # A field that any method tests may be a switch of the backward pass.
    tested = (routine.body.tests for routine in method.owner.routines)
    in_making = (routine.reads for routine in method.owner.routines if routine.is_implicit)
    used = method.code.reads(method.routine).union(*tested, *in_making)
    return {name for name, field in constructor.stores if f".{field}" not in used}


def stale_fields(function: Function, assigned: Collection[str]) -> set[str]:
    """The `assigned` fields that cannot be set after construction, as others derive from them.

    For example, it is too late to assign `weight` once the constructor has set `folded = 1 +
    weight`.
    """
    owner, code, method = function.owner, function.code, function.routine
    if not (assigned and owner and code and method):
        return set()
    ours = {f".{name}" for name in assigned}
    fields = {f".{field.name}" for field in owner.fields}
    each_call, read = code.reach([method]), code.reads(method)
    tested = {name for routine in each_call for name in routine.body.tests}
    state = {name for name in read | tested if name in fields or not name.startswith(".")}
    makers = {way.routine for way in owner.constructors if way.routine}
    making = code.reach([*makers, *(routine for routine in owner.routines if routine.is_implicit)])
    stale: set[str] = set()
    for routine in set(owner.routines) - making:
        if state & routine.body.switches_on:
            stale |= routine.body.assigns  # As in `bias = given; has_bias = true;`.
    for routine in set(owner.routines) - each_call | makers:
        body = routine.body
        origins = _origins(state - ours, body, fields, read)
        if routine in making or not names.SETTERS.isdisjoint(words(routine.name)[:1]):
            stale |= origins
            # If a weight seems unread, its copy may be read in a way that names do not show.
            unread = _origins(fields - ours, body, fields, read)
            stale |= unread.union(_second_names(body, origins | state)) - read
        else:
            stale |= origins - read  # A training step may mix the weights up, but is never run.
    return {name[1:] for name in stale & ours}


def possible_copies(
    function: Function, unapplied: Collection[str], assigned: Collection[str]
) -> list[str]:
    """The fields not `assigned` that may hold a weight, if a method reads no `unapplied` one.

    A closure, a view or an inner object may hold the weight that the constructor made.
    """
    owner, code, method = function.owner, function.code, function.routine
    read = code.reads(method) if code and method else frozenset()
    if not owner or any(f".{name}" in read for name in unapplied):
        return []
    return [
        field.name
        for field in owner.fields
        if f".{field.name}" in read
        and field.name not in assigned
        and field.type.kind not in (Kind.REAL, Kind.INTEGER, Kind.NUMBER, Kind.BOOLEAN)
        and not (names.is_epsilon(field.name) or squashed(field.name) in _WIDTHS)
    ]


def _origins(targets: set[str], body: Body, fields: set[str], read: frozenset[str]) -> set[str]:
    """The names whose contents flow into `targets`, directly or through local variables."""
    targets = targets & (body.reads | body.assigns)
    flows = [
        (next((name for name in step.target if name in fields), step.target[0]), step.sources)
        for step in body.steps
    ]
    flows += ((name, group - read) for group in body.shared for name in group & targets & fields)
    reached = set(targets)
    while more := {name for end, sources in flows if end in reached for name in sources} - reached:
        reached |= more
    return reached - targets


def _second_names(body: Body, used: set[str]) -> Iterator[str]:
    """The fields that only keep a copy of a variable in `used`."""
    return (step.target[-1] for step in body.steps if step.is_copy and step.sources & used)


def unset_variables(
    function: Function, earlier: Collection[Routine | None], given: Collection[str]
) -> list[str]:
    """Check for variables that only `main` or an unused setter sets, which we would leave unset.

    Raises LoadError for one, unless the code tests it: it is then returned as a guess. `earlier` is
    what we call before the function, and `given` the fields that we set.
    """
    owner, code, routine = function.owner, function.code, function.routine
    blank = (code.blank if code else frozenset()) | (owner.blank if owner else frozenset())
    if not (code and routine and blank):
        return []
    unset = code.reads(routine) & blank
    unset -= {f".{name}" for name in given}
    if not unset:
        return []
    makers = [routine for routine in earlier if routine]
    tested = {name for reader in code.reach([routine]) for name in reader.body.tests}
    guesses = []
    for name in sorted(unset):
        # Another class's constructor may set a global, but not a field of our object.
        own = owner.routines if owner and name not in code.blank else code.routines
        implicit = [other for other in own if other.is_implicit]
        running = code.reach([routine, *makers, *implicit])
        setters = _setters(
            name,
            [*implicit, *(candidate for candidate in code.routines if not candidate.is_implicit)],
        )
        if setters and running.isdisjoint(setters):
            described = f"{name.lstrip('.')}, which only {setters[0].name} sets"
            if name not in tested:
                raise LoadError(
                    f"it reads {described}, and that is not run. "
                    "Give it a value where it is declared, or set it in a wrapper.",
                    needs_wrapper=True,
                )
            guesses.append(f"{described}, is left unset")
    return guesses


def changed_by_main(function: Function) -> list[str]:
    """A phrase for each variable that the function reads and `main`, which is not run, changes."""
    code, routine = function.code, function.routine
    if not (code and routine and (read := code.reads(routine) & code.preset)):
        return []
    mains = (other for other in code.routines if other.name == "main")
    changed = {name for setter in code.reach(mains) for name in setter.body.assigns}
    own = {name for setter in code.reach([routine]) for name in setter.body.assigns}
    return [
        f"{name}, which main changes, keeps its first value"
        for name in sorted(read & changed - own)
    ]


def _setters(name: str, routines: Collection[Routine]) -> list[Routine]:
    """The routines that set `name`.

    If any assigns it whole, those that only fill it are dropped.
    """
    assigning = [routine for routine in routines if name in routine.body.assigns]
    return [routine for routine in assigning if name in routine.body.replaces] or assigning
