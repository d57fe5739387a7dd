import csv
import re
import shutil
from dataclasses import replace

import pytest

from ray_buddha.catalogue.entry import TEST, VALIDATION
from ray_buddha.commands.compare import compare
from ray_buddha.config import flatten, load_config
from ray_buddha.errors import UserError
from ray_buddha.pipelines.compare.bench import Bench
from ray_buddha.pipelines.compare.rows import choose_rows
from ray_buddha.pipelines.compare.setups import Setups, share_out
from ray_buddha.pipelines.compare.splits import by_photo, deal
from ray_buddha.pipelines.journal import StoredJournal
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.sample import write_sample

ROWS = "median,default,nearest,gcnboost,mse+kl+reg,commonest,dbn-glsa"
QUICK = {
    **{f"{task}.schedule": {"epochs": 2, "min_steps": 0} for task in ("dating", "recognition")},
    "recognition.glsa_schedule": {"epochs": 1, "min_steps": 0},
    "paper.recognition": {"trunk.name": "tiny", "glsa_width": 16},
    "paper.recognition.glsa_schedule": {"epochs": 1, "min_steps": 0},
}


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("small"), statues=60)


def run(source, to, rows, folds=None, **changes):
    return compare(source, to, rows=rows, folds=folds, preset="tiny", settings=QUICK | changes)


@pytest.fixture(scope="module")
def comparison(catalogue, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    return run(catalogue, folder, ROWS), folder


def epochs_run(monkeypatch, interrupt=False):
    """The numbers of the epochs that end from now on."""
    numbers, report = [], StoredJournal.report

    def counting(journal, epoch):
        report(journal, epoch)
        numbers.append(epoch.number)
        if interrupt and len(numbers) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(StoredJournal, "report", counting)
    return numbers


def test_it_writes_the_tables_and_the_papers_figures(comparison):
    result, folder = comparison
    assert str(result).startswith((folder / "results.md").read_text("utf-8"))
    assert str(result).endswith(str(folder / "figures.html"))
    assert "No ArcFace file was given" in str(result)
    assert "at 64 px for 2 epochs" in str(result)
    with (folder / "dating.csv").open(encoding="utf-8-sig") as file:
        lines = {line["row"]: line for line in csv.DictReader(file)}
    assert list(lines) == ROWS.split(",")[:5]
    assert len({line["n"] for line in lines.values()}) == 1
    for name, line in lines.items():
        assert float(line["mae"]) == result.tables["dating"][name]["mae"].value
        assert float(line["mae_low"]) < float(line["mae"]) < float(line["mae_high"])
    assert result.tables["recognition"]["dbn-glsa"]["frozen"].value > 0
    assert [line.name for line in result.tables["glsa"].lines] == ["default", "dbn-glsa"]
    assert re.findall('<img alt="([^:"]+)', (folder / "figures.html").read_text("utf-8")) == [
        *("Error against image quality", "p and q", "t-SNE", "t-SNE", "Saliency", "Saliency")
    ]


def test_finished_rows_are_not_run_again(comparison, catalogue, tmp_path, monkeypatch):
    first, folder = comparison
    shutil.copytree(folder, tmp_path / "copy")
    epochs = epochs_run(monkeypatch)
    again = run(catalogue, tmp_path / "copy", "gcnboost")
    assert not epochs
    assert again.tables["dating"]["gcnboost"]["mae"] == first.tables["dating"]["gcnboost"]["mae"]
    assert not (tmp_path / "copy" / "recognition.csv").exists()


def test_rows_outlast_the_cache_but_not_a_changed_general_set(catalogue, tmp_path, monkeypatch):
    general = write_sample(tmp_path / "general", statues=20, seed=1)
    epochs = epochs_run(monkeypatch)

    def epochs_with(cache):
        epochs.clear()
        settings = {"run.work": str(tmp_path / cache), "recognition.general_set": str(general)}
        run(catalogue, tmp_path / "out", "default", tasks=["recognition"], **settings)
        return len(epochs)

    assert epochs_with("first") and not epochs_with("second")
    write_sample(tmp_path / "general", statues=20, seed=2)
    assert epochs_with("second")


def test_no_row_learns_a_test_label(catalogue, tmp_path):
    ours, paper = share_out("tiny", dict(flatten(QUICK)))
    config = load_config("tiny", overrides=ours)
    dataset = load_dataset(catalogue, config)
    wrong = {"year_from": 300, "year_to": 300, "label": "Nobody"}
    entries = [replace(e, **wrong) if e.split == TEST else e for e in dataset.entries]

    def answers(dataset):
        bench = Bench(dataset, Setups(config, paper), str(tmp_path), probed=False)
        rows = choose_rows("median,nearest,gcnboost,commonest")
        return [[(o.year, o.label) for o in bench.run(row).outcomes] for row in rows]

    assert answers(dataset) == answers(replace(dataset, entries=entries))


def test_it_resumes_its_own_run_and_no_other(catalogue, tmp_path, monkeypatch):
    source = shutil.copytree(catalogue.parent, tmp_path / "source") / catalogue.name
    epochs = epochs_run(monkeypatch, interrupt=True)
    with pytest.raises(KeyboardInterrupt):
        run(source, tmp_path / "out", "no-c")
    run(source, tmp_path / "out", "no-c", **{"dating.alpha": 2})
    assert epochs == [1, 1, 2]
    run(source, tmp_path / "out", "no-c")
    assert epochs[3:] == [2]

    source.write_text(re.sub(r",1\d{3},", ",999,", source.read_text("utf-8"), count=1), "utf-8")
    run(source, tmp_path / "out", "no-c")
    assert epochs[4:] == [1, 2]


def test_folds_test_each_statue_once_and_keep_it_whole(catalogue, tmp_path):
    config = load_config("tiny")
    dataset = load_dataset(catalogue, config)
    splits, statues = deal(dataset, config, 3), dataset.statues(dataset.rows())
    assert sorted(row for split in splits for row in split.rows(TEST)) == dataset.rows()
    for split in splits:
        assert split.rows(VALIDATION)
        assert all(len({split.entries[row].split for row in rows}) == 1 for rows in statues)
    assert len(by_photo(dataset, config).statues(dataset.rows())) == len(dataset.rows())

    pooled = run(catalogue, tmp_path, "median", folds=3).tables["dating"]["median"]
    assert pooled["n"].value == sum(dataset.entry_of(rows).is_dated for rows in statues)


def test_mistakes_get_a_message(catalogue, tmp_path):
    with pytest.raises(UserError, match="2 or more"):
        run(catalogue, tmp_path, "median", folds=1)
    with pytest.raises(UserError, match="100,000 folds need as many labelled statues"):
        run(catalogue, tmp_path, "median", folds=100_000)
    with pytest.raises(UserError, match="nothing to compare: for dating"):
        run(catalogue, tmp_path, "median", tasks=["recognition"])
    (tmp_path / "results.md").write_text("my notes")
    with pytest.raises(UserError, match="Choose another folder"):
        run(catalogue, tmp_path, "median")
    assert (tmp_path / "results.md").read_text() == "my notes"
