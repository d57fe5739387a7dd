import math
from dataclasses import replace
from statistics import median

import pytest

from ray_buddha.pipelines.tune.running import PERCENT, RECORD, SCORE, record_in
from ray_buddha.pipelines.tune.slots import Slots, plan_slots
from ray_buddha.pipelines.tune.steering import Proposer, Pruner
from ray_buddha.pipelines.tune.trials import Trial


def propose(study, count, earlier=(), error=lambda point: 1.0):
    proposer, trials = Proposer(study, earlier), []
    for name in map(str, range(count)):
        trial = record_in(proposer.suggest(name))
        trials.append(trial.changed(state="finished", errors={0: error(trial.point)}))
        proposer.on_trial_complete(name, {RECORD: trials[-1].model_dump_json()})
    return trials


def test_the_default_is_first_even_from_outside_and_no_point_comes_twice(plan):
    (study,) = plan({"dating.hidden": [2, 4, 8], "dating.beta": [1, 2, 3, 4]})
    assert study.trials(40) == 13
    first = propose(study, 6)
    trials = first + propose(study, 7, earlier=first)
    assert trials[0].point == study.default
    assert [trial.number for trial in trials] == list(range(1, 14))
    assert len({str(trial.point) for trial in trials}) == 13


def test_a_resumed_search_aims_where_earlier_trials_did_well(plan):
    (study,) = plan({"dating.beta": {"low": 1e-3, "high": 1e3, "log": True}})

    def distance(point):
        return abs(math.log10(point["dating.beta"]) - 2)

    resumed = propose(study, 9, propose(study, 20, error=distance), distance)
    # Blind draws would lie at a median of two decades.
    assert median(trial.score for trial in resumed) < 0.7


def test_a_default_that_a_kill_cut_short_runs_again(plan):
    (study,) = plan("dater")
    resumed = propose(study, 2, earlier=propose(study, 3)[1:])
    assert [trial.number for trial in resumed] == [1, 4]


@pytest.mark.parametrize(
    ("number", "score", "decision"), [(9, 80, "STOP"), (9, 10, "CONTINUE"), (1, 80, "CONTINUE")]
)
def test_trials_of_an_earlier_run_prune_all_but_the_default(number, score, decision):
    earlier = [Trial(task="dating", number=n, point={}, curve={25: 10 * n}) for n in (2, 3, 4)]
    pruner, running = Pruner(earlier, spared=1), type("Running", (), {"trial_id": "new"})
    record = Trial(task="dating", number=number, point={}).model_dump_json()
    pruner.on_trial_add(None, running)
    result = {PERCENT: 25, SCORE: score, RECORD: record}
    assert pruner.on_trial_result(None, running, result) == decision


@pytest.mark.parametrize(
    ("settings", "machine", "slots"),
    [
        ({}, (2, 2, 0), Slots(2, 1)),
        ({}, (128, 4, 0), Slots(14, 4)),
        ({"run.gpus": True}, (16, 16, 1), Slots(4, 1, 0.25)),
        ({"run.gpus": True, "dating.trunk.train": "all"}, (16, 16, 2), Slots(2, 1, 1)),
        ({"run.gpus": True, "run.workers": 2}, (16, 16, 4), Slots(2, 0.01)),
    ],
)
def test_trials_share_the_machine(plan, settings, machine, slots):
    # Features are made on the CPU, whatever the trials would ask for.
    (study,) = plan("dater", {key: v for key, v in settings.items() if key != "run.gpus"})
    study = replace(study, config=study.config.changed(settings))
    cpus, node_cpus, gpus = machine
    assert plan_slots(study, 40, cpus=cpus, node_cpus=node_cpus, gpus=gpus) == slots
