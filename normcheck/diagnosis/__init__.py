"""Says why a port fails. A cause is named only where it explains all the evidence."""

from collections.abc import Collection

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis import advice, epsilon, formulas, handling, patterns, precision, ranks
from normcheck.diagnosis.evidence import gather
from normcheck.execution.port_run import PortRun

# The most exact explanations come first. Those that need another process come late.
_EXPLANATIONS = (
    handling.race,
    handling.modified_input,
    handling.saved_statistics,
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
    precision.in_float32,
    precision.sixteen_bits_inside,
    formulas.weights_misapplied,
    ranks.fault_at_one_rank,
)
_WITHOUT_NUMBERS = (
    handling.race,
    handling.modified_input,
    handling.wrong_shape,
    patterns.state_or_size,
    handling.buffers,
    ranks.fault_at_one_rank,
)
# A port that mostly gives no output leaves too little to tell one formula from another.
_FEWEST_OUTPUTS = 10


def explain(port_run: PortRun, excused: Collection[str]) -> tuple[Diagnosis | None, list[str]]:
    """The diagnosis, if there is one, and further notes."""
    evidence = gather(port_run, excused)
    has_numbers = sum(one.got is not None for one in evidence.outcomes) >= _FEWEST_OUTPUTS
    attempts = _EXPLANATIONS if has_numbers else _WITHOUT_NUMBERS
    diagnosis = next(filter(None, (attempt(evidence) for attempt in attempts)), None)
    notes = [] if diagnosis and diagnosis.kind != "shape" else advice.in_common(evidence)
    return diagnosis, [*notes, *advice.ways_to_pass(evidence)]
