import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from ray_buddha.evaluation.metrics import cautions, interval, measure, share_interval
from ray_buddha.evaluation.summary import summarise


def test_dating_figures_are_against_the_middle_of_the_range(card, dated):
    outcomes = [dated(1200, 1200, 1210), dated(700, 900, 880), dated(0, 0, -30)]
    result = measure(card, outcomes).dating
    assert (result.n, result.mae, result.width_90) == (3, 40, 100)
    assert (result.n_exact, result.mae_exact) == (2, 20)
    assert result.range_error == pytest.approx(40 / 3, abs=1e-3)
    assert result.coverage_90 == pytest.approx(2 / 3, abs=1e-3)
    assert result.median_guess_mae == pytest.approx(1400 / 3, abs=1e-3)


def test_balanced_accuracy_agrees_with_scikit_learn(card, labelled):
    truth, said = np.random.default_rng(0).choice(list("abc"), (2, 60), p=[0.6, 0.3, 0.1])
    result = measure(card, list(map(labelled, truth, said))).recognition
    assert result.balanced == pytest.approx(balanced_accuracy_score(truth, said), abs=1e-4)
    assert result.top1 == pytest.approx((truth == said).mean(), abs=1e-4)


@pytest.mark.parametrize(("right", "count"), [(10, 10), (0, 10), (1, 1), (7, 19)])
def test_a_shares_interval_is_the_exact_one(right, count):
    expected = binomtest(right, count).proportion_ci()
    assert share_interval(np.arange(count) < right) == pytest.approx(tuple(expected), abs=1e-4)


def test_the_balanced_interval_holds_with_classes_of_one_statue():
    classes = np.repeat(np.arange(8), [1, 1, 1, 1, 2, 5, 20, 60])
    skill = np.array([0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
    draws = np.random.default_rng(0).random((300, len(classes))) < skill[classes]
    ends = [share_interval(hits, classes) for hits in draws]
    assert np.mean([low <= skill.mean() <= high for low, high in ends]) >= 0.95


def test_a_means_interval_is_two_standard_errors_each_way():
    values = np.random.default_rng(0).normal(100, 20, 400)
    assert interval(values) == pytest.approx(values.mean() + np.array([-1.96, 1.96]), abs=0.3)


def test_a_few_lucky_statues_do_not_beat_the_guess(card, dated, labelled):
    def results(count):
        outcomes = [dated(1400 + n, 1400 + n, 1400) for n in range(count)]
        metrics = measure(card, outcomes + [labelled("Jizo", "Jizo")] * count)
        return metrics.dating.beats_guess, metrics.recognition.beats_guess, cautions(card, metrics)

    assert results(20) == (True, True, [])
    *beaten, found = results(4)
    assert not any(beaten) and len(found) == 2


def test_ranges_that_clearly_fail_earn_a_caution(card, dated):
    metrics = measure(card, [dated(1500, 1500, 1500), dated(1500, 1500, 1600)] * 20)
    assert cautions(card, metrics) == [
        "The 90% ranges are too narrow: they hold 50% of the test statues' dates."
    ]


def test_the_summary_opens_with_cautions_and_gives_intervals(card, dated, labelled):
    metrics = measure(card, [dated(1200, 1200, 1230)] + [labelled("Jizo", "Jizo")] * 10)
    lines = [" ".join(line.split()) for line in summarise(metrics, ["Beware."]).splitlines()]
    assert lines[0] == "Caution: Beware."
    assert {"mean error 30 years", "guessing the median year 200 years"} <= set(lines)
    assert "right (top-1) 100% (69% to 100%)" in lines
    assert "guessing the commonest class 0% (0% to 31%)" in lines
