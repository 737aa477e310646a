"""The precisions at which a port is judged, where its input declares none."""

from collections.abc import Iterator

from normcheck.common.entries import Diagnosis
from normcheck.config.options import PRECISIONS
from normcheck.execution.port import Port
from normcheck.execution.port_run import PortRun
from normcheck.suite import clues
from normcheck.toolkit.binding import Binding, Role


def half_branches(port: Port, binding: Binding) -> list[str]:
    """The 16-bit formats to judge it at too. Not if each would cost many compiles."""
    is_quick = not (port.compiles_for_each_shape(binding) or binding.function.gpu)
    # Known failures are recorded for one precision.
    is_chosen = port.options.dtype or port.options.known_failures
    is_open = not is_chosen and _leaves_precision_open(binding)
    names = _branches(port, binding) if is_open and is_quick else ()
    return [name for name in names if name != binding.precision]


def _branches(port: Port, binding: Binding) -> list[str]:
    """The 16-bit formats that it has code for: a branch, weights, or conversions."""
    source = port.own_source
    coded = clues.half_branches(source, binding.function.mentions) or clues.half_weights(source)
    return coded or _documented_conversions(port, binding)


def _documented_conversions(port: Port, binding: Binding) -> list[str]:
    """The 16-bit formats that it says it is for, if it widens its input and converts back.

    A comment alone is no ground for a verdict: it may say that this is a kernel's reference.
    Nor are conversions alone, which right ports make with no thought of 16 bits.
    """
    converts = clues.converts_back(port.own_source)
    return clues.summarised_halves(port.source, binding.function.line) if converts else []


def _widens_to_float32(port: Port, binding: Binding) -> bool:
    """Whether it is made for 16 bits, and was never meant to keep float64's digits."""
    is_narrow = clues.stays_within_float32(port.own_source)
    return is_narrow and bool(_documented_conversions(port, binding))


def narrower_precisions(port_run: PortRun) -> list[str]:
    """What to judge it at instead, if the port declares no precision and is not made for this one.

    A port that narrows only some of its results has a fault, and is held to the wider type.
    """
    port, binding, options = port_run.port, port_run.form.binding, port_run.options
    if options.dtype or options.command or not _leaves_precision_open(binding):
        return []
    answered = (each for each in port_run.outcomes if each.problem in (None, "wrong"))
    types = {outcome.narrowed for outcome in answered if outcome.got is not None}
    if len(types) == 1 and (narrowed := types.pop()):
        return [narrowed]
    if binding.precision == "float64" and _widens_to_float32(port, binding):
        return ["float32", *half_branches(port, binding)]
    return []


def _leaves_precision_open(binding: Binding) -> bool:
    is_declared = any(name in binding.x.parameter.type.text for name in PRECISIONS)
    return binding.x.type.generic and not is_declared


def at_half_precision(port_run: PortRun, diagnosis: Diagnosis | None) -> dict[str, str]:
    """A port with no other known fault may be meant for a 16-bit format that it names.

    `Offers` keeps the option only if a run with it passes.
    """
    is_open = port_run.form.binding.x.type.generic and not port_run.options.dtype
    may_help = diagnosis.kind == "low-precision" if diagnosis else port_run.emulated
    names = clues.half_precisions(port_run.port.source)
    return {"dtype": names[-1]} if is_open and may_help and names else {}


def precision_caveats(port_run: PortRun) -> Iterator[str]:
    """Where the port's input has no declared precision: what chose one, and which were left out."""
    binding = port_run.form.binding
    if not _leaves_precision_open(binding):
        return
    returns = binding.function.returns
    is_stated = not (returns.generic or binding.find(Role.OUT))
    if binding.precision in _branches(port_run.port, binding):
        yield f"it is judged at {binding.precision} too, as its source provides for that"
        return
    if port_run.options.dtype and _widens_to_float32(port_run.port, binding):
        yield "it is judged at float32, to which it widens its 16-bit input"
        return
    if port_run.options.dtype:
        yield f"it is judged at {binding.precision}, as that is what it returns for a wider input"
    elif is_stated and returns.element == binding.precision != "float64":
        yield f"it is judged at {binding.precision}, as its source converts to that"
    judged = (binding.precision, *half_branches(port_run.port, binding))
    source = port_run.port.own_source
    named = clues.half_precisions(source)
    named = named or clues.documented_halves(port_run.port.source, binding.function.line)
    for name in named:
        if name not in judged and not port_run.failures:
            yield f"its source names {name}, which was not judged; add `--dtype {name}` for that"
    is_unsaid = len(judged) == 1 and not (named or port_run.failures)
    if is_unsaid and clues.converts_back(port_run.port.own_source):
        yield "it converts between dtypes, which only `--dtype float16` or `bfloat16` tests"
