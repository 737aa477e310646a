"""Which run-time cases a port gets, and what is expected of its optional outputs."""

import numpy as np
import pytest

from normcheck.config.options import PRECISIONS, Options
from normcheck.execution.answers import Answer
from normcheck.execution.judge import judge
from normcheck.suite.case import LAYOUTS, SECOND_CALL, THROUGH_SUM
from normcheck.suite.specs import load_specs
from normcheck.suite.suites import Suites
from normcheck.suite.trials import Conditions

SPECS = {op: spec for op, spec in load_specs().items() if not spec.base}


def plan(op, select, precision="float32", **conditions):
    suite = Suites().get(SPECS[op], Options())
    return suite.plan(Conditions(precision, 1e-5, **conditions), Options(select=select))


@pytest.mark.parametrize("op", SPECS)
def test_a_port_gets_only_the_calls_that_it_can_take(op):
    families = ("strides", "row-stride", "unaligned", "reused", "aliased", "default-weights")
    assert plan(op, families) == []
    for layout in set(LAYOUTS[3:]) - {SECOND_CALL, THROUGH_SUM}:  # Those are for backward passes.
        given = {trial.case.staging.layout for trial in plan(op, families, layouts=(layout,))}
        assert given == {layout}


@pytest.mark.parametrize("op", SPECS)
def test_reused_arrays_come_in_a_row_with_new_contents(op):
    first, second = plan(op, ("reused",), layouts=("reused",))
    assert first.x.shape == second.x.shape
    pairs = zip((first.x, *first.weights), (second.x, *second.weights), strict=True)
    assert not any(np.array_equal(*pair) for pair in pairs)


@pytest.mark.parametrize("multiple", [None, 4, 32])
def test_a_row_stride_exceeds_the_width_and_keeps_its_multiple(multiple):
    trials = plan("rms_norm", ("row-stride",), takes_row_stride=True, width_multiple=multiple)
    assert len(trials) == 8
    for trial in trials:
        assert trial.row_stride > trial.width
        assert trial.row_stride % (multiple or 1) == 0


def test_a_weight_that_is_left_out_is_neutral():
    (trial,) = plan("layer_norm", ("default-weights/gamma",), optional_weights=("gamma",))
    assert trial.case.staging.omit_weight == ("gamma",)
    assert (trial.formula_weights[0] == 1).all()
    assert trial.formula_weights[1].all()


@pytest.mark.parametrize("op", SPECS)
def test_epsilon_is_left_out_right_after_another_was_given(op):
    *_, given, omitted = plan(op, ("default-epsilon",), takes_epsilon="optionally")
    assert (given.own_epsilon, omitted.own_epsilon) == (False, True)
    assert given.epsilon > 10 * omitted.epsilon


def saved(trial, name):
    """A statistic as NumPy gives it."""
    mean, variance = trial.x.mean(-1, keepdims=True), trial.x.var(-1, keepdims=True)
    return {
        "mean": mean,
        "variance": variance,
        "variance and epsilon": variance + trial.epsilon,
        "deviation": np.sqrt(variance),
        "root": np.sqrt(variance + trial.epsilon),
        "reciprocal root": (variance + trial.epsilon) ** -0.5,
        "sum of squares": variance * trial.width,
    }[name]


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("mean", "rstd", "wrong"),
    [
        ("mean", "reciprocal root", set()),
        ("mean", "root", set()),
        ("mean", "deviation", set()),
        ("mean", "variance", set()),
        ("mean", "variance and epsilon", set()),
        ("mean", "sum of squares", {"rstd"}),
        ("reciprocal root", "mean", {"mean", "rstd"}),
    ],
)
def test_saved_statistics_are_judged_under_each_convention(precision, mean, rstd, wrong):
    found = set()
    for trial in plan("layer_norm", ("rank",), precision, optional_outputs=("mean", "rstd")):
        outputs = {"y": trial.expected, "mean": saved(trial, mean), "rstd": saved(trial, rstd)}
        found.update(judge(trial, Answer(outputs)).wrong_outputs)
    assert found == wrong


def test_a_statistic_that_the_precision_cannot_hold_is_not_judged():
    select = ("magnitude/outlier-channels",)
    (trial,) = plan("layer_norm", select, "float16", optional_outputs=("mean", "rstd"))
    assert list(trial.outputs) == ["y", "mean"]
