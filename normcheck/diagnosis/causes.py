"""The order in which causes are tried. The first that survives its test is named."""

import functools
from collections.abc import Sequence

from normcheck.diagnosis import (
    advice,
    cancellation,
    departures,
    epsilon,
    epsilon_blocks,
    extremes,
    formulas,
    further,
    guards,
    handling,
    hazards,
    history,
    merging,
    odd_sizes,
    other_inputs,
    precision,
    refused_widths,
    roundings,
    rows,
    shortcuts,
    sizes,
    stagings,
)
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.hypotheses import Explanation, Hypothesis, survivor

# In each list, the most exact explanations come first.
_FORMULAS = (
    epsilon.one_fault_or_constant,
    epsilon.own_epsilon,
    epsilon.other_epsilon,
    epsilon.tiny_epsilon_replaced,
    epsilon_blocks.once_for_each_block,
    formulas.two_faults,
    epsilon.with_other_faults,
)
_NUMBERS = (
    roundings.to_decimals,
    roundings.lost_carry,
    roundings.to_a_narrower_type,
    guards.guards,
    merging.partial_variances,
    cancellation.one_pass,
    precision.rough_root,
    precision.narrow_type,
    precision.squares_overflow,
)
_ALL: Sequence[Explanation] = (
    handling.modified_input,
    stagings.staging,
    stagings.unaligned_rows,
    handling.mistaken_offset,
    further.wrong_output,
    *_FORMULAS,
    handling.wrong_shape,
    *(functools.partial(rows.in_any_batch, one) for one in (*_NUMBERS, extremes.subnormals)),
    odd_sizes.square_inputs,
    handling.output_that_is_read,
    functools.partial(sizes.in_a_path, (*_FORMULAS, *_NUMBERS)),
    handling.overrun,
    handling.unwritten_output,
    functools.partial(rows.in_any_batch, shortcuts.on_some_rows),
    shortcuts.like_the_row_before,
    extremes.many_outliers,
    extremes.large_values,
    rows.between_rows,
    formulas.weights_misapplied,
    advice.odd_weights,
    functools.partial(departures.behind_another, _FORMULAS),
    advice.shared_feature,
    departures.wrong_at_some_ranks,
    odd_sizes.at_some_sizes,
)
# Most explanations in `_ALL` assume that the output is the norm of x. These hold for any op.
_WITH_OTHER_INPUTS = (
    handling.modified_input,
    stagings.staging,
    other_inputs.x_in_place_of_the_sum,
    further.wrong_output,
    epsilon.with_a_wrong_output,
    *_FORMULAS,
    handling.wrong_shape,
    functools.partial(other_inputs.as_a_norm, _ALL),
    other_inputs.division_by_a_weight,
    other_inputs.noise,
    handling.output_that_is_read,
    functools.partial(sizes.in_a_path, (*_FORMULAS, other_inputs.noise)),
    handling.overrun,
    handling.unwritten_output,
    rows.between_rows,
    functools.partial(departures.behind_another, _FORMULAS),
    departures.raises_at_some_ranks,
    other_inputs.only_with_a_residual,
    odd_sizes.at_some_sizes,
)
# With fewer numeric outputs than this, formulas cannot be told apart.
_FEWEST_OUTPUTS = 10
_WITHOUT_NUMBERS = (
    handling.modified_input,
    handling.wrong_shape,
    handling.mistaken_offset,
    functools.partial(sizes.in_a_path, ()),
    handling.overrun,
    functools.partial(departures.behind_another, _FORMULAS),
    odd_sizes.at_some_sizes,
)
OBSERVED = (handling.modified_input, handling.wrong_shape, handling.overrun)
OF_HISTORY = (handling.shared_result, handling.overrun, history.kept_argument, history.other_state)


def cause_of(evidence: Evidence) -> Hypothesis | None:
    has_numbers = sum(outcome.got is not None for outcome in evidence.outcomes) >= _FEWEST_OUTPUTS
    explanations = _ALL if evidence.is_norm else _WITH_OTHER_INPUTS
    explanations = explanations if has_numbers else _WITHOUT_NUMBERS
    return survivor(evidence, (hazards.seen, *explanations, refused_widths.refusal))
