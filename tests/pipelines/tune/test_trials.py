import numpy as np
import pytest
from scipy.stats import sem

from ray_buddha.pipelines.tune.trials import Trial, judge, shown

STATUES = list("abcdefgh")
DEFAULT_ERRORS = np.array([10.0, 200, 30, 150, 50, 400, 70, 20])


def trial(number, errors=(), **fields):
    fields = {"state": "finished", "errors": dict(enumerate(errors))} | fields
    return Trial(task="dating", number=number, point={}, **fields)


def against_default(gains, statues=STATUES):
    return judge({}, [trial(2, DEFAULT_ERRORS - gains), trial(1, DEFAULT_ERRORS)], statues)


def test_a_small_steady_gain_wins_because_errors_are_paired():
    gains = np.array([1, 2, 1, 0, 1, 2, 1, 1])
    verdict = against_default(gains)
    assert verdict.chosen.number == 2 and "Trial 2 wins" in verdict.explanation()
    assert (verdict.gain, verdict.standard_error) == pytest.approx((gains.mean(), sem(gains)))


def test_the_default_stands_against_a_gain_within_its_standard_error():
    verdict = against_default(np.array([9, -8, 9, -8, 9, -8, 9, -8]))
    assert (verdict.best.number, verdict.chosen.number) == (2, 1)
    assert verdict.explanation().startswith("The default stands")


def test_photos_of_one_statue_count_once():
    gains = np.array([6, 6, 6, 6, -2, -2, -2, -2])
    assert against_default(gains).chosen.number == 2
    assert against_default(gains, list("aaaabbbb")).chosen.number == 1


def test_only_a_finished_trial_can_win_and_a_tie_goes_to_the_default():
    pruned = trial(2, state="pruned", curve={25: 0.1})
    verdict = judge({}, [trial(3, DEFAULT_ERRORS), pruned, trial(1, DEFAULT_ERRORS)], STATUES)
    assert verdict.chosen.number == 1


def test_a_default_that_diverged_gives_way():
    diverged = trial(1, state="diverged", curve={25: 1}, note="diverged")
    verdict = judge({}, [diverged, trial(2, DEFAULT_ERRORS)], STATUES)
    assert diverged.score is None
    assert verdict.chosen.number == 2 and "The default diverged" in verdict.explanation()


def test_text_is_never_shown_as_a_formula():
    assert [*map(shown, ["tokens", "=1+1", ["head"], 0.25])] == [
        "tokens",
        '"=1+1"',
        '["head"]',
        "0.25",
    ]
