"""Searches on a real Ray."""

import csv
import errno
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import ray
import yaml

from ray_buddha import storage
from ray_buddha.commands.train import train
from ray_buddha.commands.tune import tune
from ray_buddha.errors import UserError
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.tune.board import Board
from ray_buddha.pipelines.tune.ledger import Ledger
from ray_buddha.pipelines.tune.search import run_study

RATE = "dating.schedule.learning_rate"
# The default rate is too low, so that there is something to find, and the last one diverges.
SLOW_START = {RATE: 1e-6}
SPACE = {RATE: [1e-7, 1e-6, 3e-3, 1e30], "dating.beta": [0, 0.1, 1]}


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def reserved():
    groups = ray.util.placement_group_table().values()
    return {group["placement_group_id"] for group in groups if group["state"] != "REMOVED"}


def stored_trials(folder):
    files = storage.list_files(storage.join(str(folder), "trials"))
    return {file.location: file for file in files if file.location.endswith(".json")}


@pytest.fixture(scope="module")
def options(quick):
    return quick | {"settings": quick["settings"] | SLOW_START, "space": SPACE, "trials": 13}


@pytest.fixture(scope="module")
def reserved_before():
    cluster.connect()
    return reserved()


@pytest.fixture(scope="module")
def search(sample_catalogue, tmp_path_factory, options, reserved_before):
    return tune(sample_catalogue, tmp_path_factory.mktemp("search"), **options)


def test_asha_stops_trials_and_nothing_stays_reserved(search, reserved_before):
    pruned = [trial for trial in search.verdicts["dating"].trials if trial.state == "pruned"]
    assert pruned and all(max(trial.curve) <= 50 for trial in pruned)
    eventually(lambda: reserved() <= reserved_before)


def test_a_search_survives_divergence_and_beats_a_poor_default(search):
    verdict = search.verdicts["dating"]
    assert len(verdict.trials) == 13
    assert (verdict.default.state, verdict.default.point[RATE]) == ("finished", 1e-6)
    assert {t.state for t in verdict.trials if t.point[RATE] == 1e30} == {"diverged"}
    assert search.best[RATE] == 3e-3
    assert f"Trial {verdict.chosen.number} wins" in str(search)


def test_no_trial_is_scored_on_test_rows(search, sample_dataset):
    scored = {row for trial in search.verdicts["dating"].trials for row in trial.errors}
    assert scored and not scored & set(sample_dataset.rows("test"))


def test_best_yaml_alone_trains_the_same_model(search, sample_catalogue, tmp_path):
    again = train(sample_catalogue, tmp_path / "model", config=f"{search.location}/best.yaml")
    assert again.metrics.dating == search.model.metrics.dating
    with open(f"{search.model.location}/config.yaml") as config:
        assert yaml.safe_load(config)["dating"]["schedule"]["learning_rate"] == 3e-3


def test_the_table_the_page_and_the_live_board(search):
    verdict = search.verdicts["dating"]
    with open(f"{search.location}/trials.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["state"] for row in rows] == [trial.state for trial in verdict.trials]
    (chosen,) = (row for row in rows if row["chosen"] == "true")
    assert float(chosen["error"]) == pytest.approx(verdict.chosen.score, rel=1e-5)

    page = storage.read_bytes(f"{search.location}/search.html").decode()
    assert page.count("data:image/svg+xml") == 1 + len(SPACE) and "PED-ANOVA" in page

    names = list(Board(list(SPACE), verdict.trials, 13).__rich__().columns[0].cells)
    assert str(names[0]) == str(verdict.best.number) and "default" in map(str, names)


def test_a_finished_search_repeats_nothing(search, sample_catalogue, options):
    card = f"{search.model.location}/model.json"
    before = stored_trials(search.location), storage.stat(card)
    assert tune(sample_catalogue, search.location, **options) == search
    assert (stored_trials(search.location), storage.stat(card)) == before


def test_a_changed_search_does_not_resume(search, sample_catalogue, options, tmp_path):
    shorter = sample_catalogue.read_text("utf-8").splitlines()[:-1]
    (tmp_path / "shorter.csv").write_text("\n".join(shorter), "utf-8")
    (tmp_path / "images").symlink_to(sample_catalogue.parent / "images")
    for source, changes, message in [
        (sample_catalogue, {"space": "dater"}, "another space"),
        (sample_catalogue, {"settings": options["settings"] | {"seed": 1}}, "value of seed"),
        (tmp_path / "shorter.csv", {}, "other photos or labels"),
    ]:
        with pytest.raises(UserError, match=f"{message}.*--overwrite"):
            tune(source, search.location, **options | changes)


def test_overwrite_starts_again_and_each_model_has_its_own_score(
    search, sample_catalogue, quick, tmp_path, capsys
):
    folder = shutil.copytree(search.location, tmp_path / "search")
    (folder / "notes.txt").write_text("mine")
    both = tune(sample_catalogue, folder, trials=2, overwrite=True, **quick)
    assert not capsys.readouterr().out
    assert len(stored_trials(folder)) == 4 and (folder / "notes.txt").exists()
    assert both.verdicts["recognition"].default.score < 2 < both.verdicts["dating"].default.score
    assert {"dating.length_scale", "recognition.proximity"} <= both.best.keys()
    assert both.model.metrics.model != search.model.metrics.model


def test_a_full_disk_is_not_wrapped_in_a_traceback(plan, tmp_path, monkeypatch):
    def full(ledger, trial):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Ledger, "add", full)
    (study,) = plan("dater")
    cluster.connect()
    before = reserved()
    with pytest.raises(OSError, match="No space left"):
        run_study(study, Ledger(str(tmp_path)), 1)
    eventually(lambda: reserved() <= before)


def test_a_folder_with_other_files_is_refused(sample_catalogue, tmp_path):
    (tmp_path / "thesis.docx").write_text("mine")
    with pytest.raises(UserError, match="holds other files"):
        tune(sample_catalogue, tmp_path, overwrite=True)


@pytest.mark.slow
def test_two_worker_trials_run_and_a_pruned_one_frees_its_workers(plan, tmp_path):
    # The second trial learns nothing, and is long enough to be stopped while its workers run.
    (study,) = plan({"dating.schedule.min_steps": [800], RATE: [1e-9]}, {"run.workers": 2})
    cluster.connect(2)
    before = reserved()
    default, other = run_study(study, Ledger(str(tmp_path)), 2, spared=1)
    assert (default.state, other.state) == ("finished", "pruned")
    assert default.errors.keys() == set(study.at({})[0].targets.scored)
    eventually(lambda: reserved() <= before)


def kill_with_children(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@pytest.mark.slow
def test_a_search_in_s3_resumes_after_sigkill(sample_catalogue, quick, s3_bucket):
    folder, options = f"{s3_bucket}/search", quick | {"space": "dater"}
    # So many trials that the kill comes first, however late it is.
    call = f"tune({str(sample_catalogue)!r}, {folder!r}, trials=10_000, **{options!r})"
    command = [sys.executable, "-c", f"from ray_buddha.commands.tune import tune; {call}"]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: len(stored_trials(folder)) >= 3 or process.poll() is not None)
        finally:
            kill_with_children(process)
    assert process.returncode == -signal.SIGKILL
    before = stored_trials(folder)

    total = len(before) + 3
    trials = tune(sample_catalogue, folder, trials=total, **options).verdicts["dating"].trials
    assert before.items() < stored_trials(folder).items()
    assert len({str(trial.point) for trial in trials}) == len(stored_trials(folder)) == total
