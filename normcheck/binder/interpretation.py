"""Settles what a signature's types stand for, before any parameter is given a role."""

from collections.abc import Iterable, Sequence

from normcheck.binder import names
from normcheck.binder.array_names import role_of
from normcheck.binder.draft import CallDraft, Draft
from normcheck.binder.launches import without_device_marks
from normcheck.binder.matrices import with_gradient
from normcheck.binder.members import Member, returned_statistics
from normcheck.binder.results import find_output, output_at
from normcheck.binder.several_results import SECOND_DX, find_results, stated_results
from normcheck.binder.tensors import as_array, as_held_array, with_objects_read
from normcheck.common.phrases import listing
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import Role
from normcheck.toolkit.naming import squashed
from normcheck.toolkit.signature import Axes, Function, Kind, Owner, Parameter, Type


def start_call(
    function: Function, spec: Spec, results: Sequence[str] = (), is_fused: bool = False
) -> CallDraft:
    """Begin a draft call, in which each tensor is an array and `returns` is the output's type.

    `results` are the user's names for the parts of the return value. `is_fused` marks the backward
    pass of a fused add.
    """
    owner, parameters = function.owner, function.parameters
    receiver = owner.receiver if owner else None
    if receiver and _is_the_input(_parameter(receiver).type, function.returns):
        owner, parameters = None, (receiver, *parameters)
    parameters = tuple(with_gradient(parameter, spec) for parameter in parameters)
    function = function._replace(parameters=_parameters(parameters), owner=owner)
    returns, output, guess = find_output(function, spec)
    members = dict(returned_statistics(function, spec))
    guessed: list[str] = []
    if results:
        members |= stated_results(function, results, spec)
    elif spec.is_derived:
        inferred, guessed = find_results(function, spec, is_fused)
        members |= inferred
    if primary := members.pop(spec.primary_output, None):
        returns, output, guess = primary.type, output_at(function.returns, primary.place), ""
    function = function._replace(returns=returns, owner=owner and _owner(owner))
    call = CallDraft(
        function, output._replace(name=spec.primary_output, guessed=tuple(guessed)), guess
    )
    plain = without_device_marks(function, is_backward=bool(spec.calling.gradient_of))
    for draft in call.arguments:
        draft.name = plain.get(draft.name, draft.name)
    call.further = [further_draft(name, member, spec) for name, member in members.items()]
    call.guesses += [by_order(guessed)] * bool(guessed)
    return call


def by_order(outputs: Iterable[str]) -> str:
    return f"the unnamed results are taken for {listing(list(outputs))}"


def _is_the_input(receiver: Type, returns: Type) -> bool:
    """Whether a method's object is a tensor, or a matrix from which it makes another."""
    arrays = {squashed(field.name) for field in receiver.fields if field.type.kind is Kind.ARRAY}
    is_matrix = len(arrays) == 1 and arrays <= {*names.TENSOR_DATA}
    return receiver.kind is Kind.ARRAY or (is_matrix and receiver.text == returns.text)


def further_draft(name: str, member: Member, spec: Spec) -> Draft:
    draft = Draft(Parameter(member.name or name, member.type))
    named = (Role.RESULT, spec.primary_output) if name == SECOND_DX else role_of(name, spec)
    (draft.role, draft.array), draft.place = named, member.place
    return draft


def _owner(owner: Owner) -> Owner:
    constructors = (
        way._replace(parameters=_parameters(way.parameters)) for way in owner.constructors
    )
    fields = (
        field._replace(type=as_held_array(field.type) or field.type) for field in owner.fields
    )
    return owner._replace(constructors=tuple(constructors), fields=_parameters(tuple(fields)))


def _parameters(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    return tuple(map(_parameter, parameters))


def _parameter(parameter: Parameter) -> Parameter:
    name, declared = parameter.name, with_objects_read(parameter.type)
    if declared.kind is Kind.NUMBER:
        is_real = names.is_epsilon(name) or name in names.SMALL_NUMBERS
        settled = declared._replace(kind=Kind.REAL if is_real else Kind.INTEGER)
    elif declared.axes and not declared.structure and squashed(name) in names.SHAPES:
        settled = _shape(name, declared)
    else:
        settled = as_array(declared) or declared._replace(fields=_parameters(declared.fields))
    return parameter._replace(type=settled)


def _shape(name: str, declared: Type) -> Type:
    """An array of sizes: `[d]`, or the whole `[rows, d]` of a flat input."""
    assert declared.axes
    is_whole = name == "shape"
    count = max(declared.axes.least, 2 if is_whole and declared.axes.reads_last else 0)
    shape = Type(Kind.INTEGER, declared.text, axes=declared.axes._replace(least=count))
    shape = shape._replace(native=declared.native)
    if count < 2:
        return shape
    # Code that seeks the last entry is made for any rank, so "rows" may be several axes.
    leading = Type(Kind.INTEGER, axes=Axes(1) if declared.axes.reads_last else None)
    sizes = (Parameter("rows", leading), Parameter("d", Type(Kind.INTEGER)))
    return shape._replace(kind=Kind.RECORD, fields=sizes) if is_whole else Type(Kind.OTHER)
