import numpy as np
import pytest

from ray_buddha.evaluation.calibration import (
    calibrate_years,
    class_temperature,
    familiar_from,
    narrowest,
)
from ray_buddha.inference.years import YearScale, softmax

SCALE = YearScale(0, 2000, 81)


def answers(count, claimed_spread, seed):
    """The logits of a dater that errs by 100 years, and the true years."""
    generator = np.random.default_rng(seed)
    said = generator.uniform(500, 1500, count)
    logits = -0.5 * ((np.linspace(0, 2000, 81) - said[:, None]) / claimed_spread) ** 2
    return logits, said + generator.normal(0, 100, count)


@pytest.mark.parametrize("claimed_spread", [10, 100, 300])
def test_ranges_hold_nine_new_dates_in_ten_however_sure_the_head_was(claimed_spread):
    scale = calibrate_years(SCALE, *answers(1000, claimed_spread, seed=0))
    logits, years = answers(2000, claimed_spread, seed=1)
    _, first, last = np.array([scale.read(masses) for masses in scale.masses(logits)]).T
    assert scale.calibrated
    assert ((first <= years) & (years <= last)).mean() == pytest.approx(0.9, abs=0.03)
    assert (last - first).mean() == pytest.approx(329, rel=0.1)


def test_too_few_statues_leave_the_range_uncalibrated():
    assert not calibrate_years(SCALE, *answers(18, 100, seed=0)).calibrated


def test_an_overconfident_recogniser_is_tempered():
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 2, (3000, 4))
    labels = np.array([generator.choice(4, p=chances) for chances in softmax(logits)])
    assert class_temperature(2.5 * logits, labels) == pytest.approx(2.5, rel=0.15)


def test_statues_of_one_group_do_not_vouch_for_each_other():
    looks = np.random.default_rng(0).normal(size=(50, 32)).repeat(2, 0)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)
    assert familiar_from(looks, np.arange(100)) == pytest.approx(1)
    assert familiar_from(looks, np.arange(100) // 2) < 0.5


def test_vague_labels_calibrate_only_where_narrow_ones_are_scarce():
    spans = np.array([0, 0, 99, 390.0])
    assert narrowest(spans.repeat(20)).all()
    assert set(spans.repeat(500)[narrowest(spans.repeat(500))]) == {0}
    assert not len(narrowest(np.array([])))
