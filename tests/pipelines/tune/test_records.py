"""What a trial tells Tune, and what a search's folder keeps."""

import pytest
from ray import tune

from ray_buddha.config import load_config
from ray_buddha.errors import UserError
from ray_buddha.pipelines.tune.ledger import Ledger
from ray_buddha.pipelines.tune.results import best_settings
from ray_buddha.pipelines.tune.running import PERCENT, RECORD, TrialRunner, record_in
from ray_buddha.pipelines.tune.trials import Trial, judge


def test_a_recogniser_is_pruned_by_its_own_epochs_and_not_its_teachers(plan, monkeypatch):
    (study,), heard = plan("recogniser"), []
    monkeypatch.setattr(tune, "report", heard.append)
    monkeypatch.setattr("torch.set_num_threads", lambda threads: None)
    trial = Trial(task="recognition", number=1, point=study.default)
    TrialRunner(1, "")({RECORD: trial.model_dump_json()}, study)
    assert [message.get(PERCENT) for message in heard] == [25, 50, 75, None]
    assert record_in(heard[-1]).state == "finished"


def test_only_a_failed_trial_runs_again(tmp_path):
    ledger = Ledger(str(tmp_path))
    for number, state in enumerate(["finished", "pruned", "diverged", "failed"], 1):
        ledger.add(Trial(task="dating", number=number, point={}, state=state))
    assert [trial.number for trial in ledger.trials("dating")] == [1, 2, 3]
    assert not ledger.trials("recognition")


def test_overwrite_drops_the_trials_of_another_search_and_no_others(tmp_path):
    ledger, subject = Ledger(str(tmp_path)), {"other photos": "a", "another column": "b"}
    ledger.begin(subject, overwrite=False)
    ledger.add(Trial(task="dating", number=1, point={}, state="finished"))
    ledger.begin(subject, overwrite=True)
    with pytest.raises(UserError, match="with another column"):
        ledger.begin({"other photos": "a"}, overwrite=False)
    assert ledger.trials("dating")
    ledger.begin({"other photos": "a"}, overwrite=True)
    assert not ledger.trials("dating")


def test_the_best_settings_say_what_trains_and_leave_the_rest_to_the_next_collection():
    config = load_config(overrides={"run.workers": 2, "seed": 3})
    settled = config.changed({"dating.trunk": {"train": "none", "mirror": True, "int8": False}})
    trial = Trial(task="dating", number=1, point={"dating.beta": 2}, state="finished")
    best = best_settings(config, settled, [judge({}, [trial], [])])
    assert best == {"seed": 3, "dating.trunk.train": "none", "dating.beta": 2}
