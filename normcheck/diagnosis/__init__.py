"""Says why a port fails. A cause is named only where it explains all the evidence."""

from collections.abc import Collection

from normcheck.diagnosis import advice, epsilon, formulas, handling, patterns, precision
from normcheck.diagnosis.evidence import gather
from normcheck.examination import Examination
from normcheck.report import Diagnosis

# The most exact explanations come first. Those that need another process come late.
_EXPLANATIONS = (
    handling.modified_input,
    epsilon.own_epsilon,
    formulas.one_fault,
    handling.wrong_shape,
    epsilon.other_epsilon,
    precision.rounded,
    precision.lost_digits,
    handling.strides,
    patterns.state_or_size,
    handling.buffers,
    formulas.two_faults,
    epsilon.with_other_faults,
    formulas.in_float32,
    precision.sixteen_bits_inside,
    formulas.weights_misapplied,
)


def explain(
    examination: Examination, excused: Collection[str]
) -> tuple[Diagnosis | None, list[str]]:
    """The diagnosis, if there is one, and further notes."""
    evidence = gather(examination, excused)
    diagnosis = next(filter(None, (attempt(evidence) for attempt in _EXPLANATIONS)), None)
    notes = [] if diagnosis and diagnosis.kind != "shape" else advice.in_common(evidence)
    return diagnosis, [*notes, *advice.ways_to_pass(evidence)]
