import random
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.objects import join_objects
from ray_buddha.catalogue.problems import problem_lines
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.splits import assign_folds, assign_splits, split_notes


def photo(number, **fields):
    if "year" in fields:
        fields["year_from"] = fields["year_to"] = fields.pop("year")
    return Entry(row=number, image=f"/{number}.jpg", **{"object": f"o{number}", **fields})


def collection(size, **fields):
    """Five classes, with every third statue undated. A field's value is made from the number."""
    fields = {"label": lambda i: f"c{i % 5}", "year": lambda i: 1200 if i % 3 else None} | fields
    return [photo(i, **{name: make(i) for name, make in fields.items()}) for i in range(size)]


def split(entries, seed=0, **settings):
    return assign_splits(entries, CatalogueSettings(**settings), seed)


def sides(entries, field):
    found = defaultdict(set)
    for entry in entries:
        found[getattr(entry, field)].add(entry.split)
    return found


def moved(before, after):
    return sum(old.split != new.split for old, new in zip(before, after, strict=False))


def test_every_class_and_the_dated_get_their_shares():
    counts = Counter((e.label, e.is_dated, e.split) for e in split(collection(150)))
    for label in ("c0", "c1", "c2", "c3", "c4"):
        assert [counts[label, True, side] for side in ("train", "validation", "test")] == [14, 2, 4]
        assert [counts[label, False, side] for side in ("train", "validation", "test")] == [7, 1, 2]


@pytest.mark.parametrize("seed", range(10))
def test_objects_and_groups_stay_whole(seed):
    entries = collection(240, object=lambda i: f"o{i % 200}", group=lambda i: f"g{i % 200 // 7}")
    entries = split(entries, seed)
    for field in ("object", "group"):
        assert all(len(found) == 1 for found in sides(entries, field).values())
    assert 30 <= sum(entry.split == "test" for entry in entries) <= 66


def test_the_split_depends_on_the_seed_and_not_on_the_order():
    entries = collection(200, group=lambda i: f"g{i % 60}" if i % 2 else None)
    shuffled = random.Random(0).sample(entries, len(entries))
    assert set(split(entries)) == set(split(shuffled)) != set(split(entries, seed=1))


@pytest.mark.parametrize("seed", range(10))
def test_few_rows_move_when_the_catalogue_changes(seed):
    entries = collection(510)
    before = split(entries[:500], seed)
    assert moved(before, split(entries, seed)) <= 10
    assert moved(before, split([replace(entries[0], label="c1"), *entries[1:500]], seed)) <= 4


@pytest.mark.parametrize("seed", range(10))
def test_tiny_classes_all_train_and_still_give_a_test(seed):
    entries = split(collection(21, label=lambda i: f"c{i // 2}", year=lambda i: None), seed)
    assert all("train" in found for found in sides(entries, "label").values())
    assert Counter(entry.split for entry in entries) == {"train": 15, "test": 4, "validation": 2}
    assert "c10" in split_notes(entries)[0]


def test_rows_with_nothing_to_test_only_train():
    entries = split([*collection(30), *(photo(i) for i in range(30, 60)), Entry(61, None)])
    assert [entry.split for entry in entries[30:]] == ["train"] * 30 + [None]


def test_a_given_test_is_the_whole_test_and_validation_comes_out_of_train():
    entries = split(
        collection(100, split=lambda i: "test" if i < 5 else "train" if i < 90 else None)
    )
    assert [entry.row for entry in entries if entry.split == "test"] == list(range(5))
    assert 8 <= sum(entry.split == "validation" for entry in entries) <= 12
    assert split(entries, seed=5) == entries


def test_a_blank_follows_its_group():
    entries = [photo(0, group="g", split="test"), photo(1, group="g"), photo(2, year=1200)]
    assert [entry.split for entry in split(entries)] == ["test", "test", "train"]


def test_a_group_that_holds_nearly_everything_is_divided_and_named():
    entries = split(collection(100, group=lambda i: "Todaiji" if i > 1 else f"g{i}"))
    counts = Counter(entry.split for entry in entries)
    assert 15 <= counts["test"] <= 25 and 7 <= counts["validation"] <= 13
    assert "Todaiji" in split_notes(entries)[0]


def test_a_share_of_zero_holds_nothing_out():
    entries = split(collection(40), test_share=0, validation_share=0)
    assert {entry.split for entry in entries} == {"train"}


def test_copies_join_one_object_with_all_their_views():
    entries = [photo(0), photo(1, object="o2"), photo(2), photo(3, label="Amida"), photo(4)]
    joined = join_objects(entries, [(0, 1), (2, 3)])
    assert [entry.object for entry in joined] == ["o0"] * 4 + ["o4"]
    assert joined[3].label == "Amida" and not any(entry.problem for entry in joined)


def test_clashing_copies_teach_and_test_nothing():
    entries = [
        photo(2, label="Amida", year=1200, split="test"),
        photo(9, label="Shaka", year=1700, split="train"),
    ]
    joined = join_objects(entries, [(0, 1)])
    for entry in joined:
        assert (entry.label, entry.year_from, entry.split) == (None, None, "test")
        assert len(entry.problems) == 3
    assert problem_lines(joined)[0] == (
        "rows 2, 9: one statue, 'o2', has several labels (Amida, Shaka), so none is used"
    )


@pytest.mark.parametrize(
    ("given", "side"),
    [
        (("train", "test"), "test"),
        (("test", "validation", "train"), "test"),
        (("validation", None, "train"), "validation"),
    ],
)
def test_a_row_that_was_held_out_takes_its_statue_with_it(given, side):
    views = [photo(i, object="one", label="Amida", split=name) for i, name in enumerate(given)]
    copies = [replace(view, object=f"o{view.row}") for view in views]
    pairs = [(0, i) for i in range(1, len(given))]
    for entry in [*split(views), *split(join_objects(copies, pairs))]:
        assert (entry.split, entry.label) == (side, "Amida")
        assert entry.problem.endswith(f"all go to {side}")


def test_figures_of_a_triad_keep_their_labels_and_share_a_side():
    triads = [
        replace(photo(i, label=f"c{i % 3}", face=str(i % 3 + 1)), image=f"/{i // 3}.jpg")
        for i in range(60)
    ]
    entries = split(join_objects(triads, [(i, i + 1) for i in range(60) if i % 3 < 2]))
    assert [entry.label for entry in entries] == [entry.label for entry in triads]
    assert all(len(found) == 1 for found in sides(entries, "image").values())


def test_folds_are_even_and_keep_groups_whole():
    entries = collection(200)
    folds = assign_folds(entries, 5, 0)
    assert set(Counter(folds).values()) == {40}
    per_class = Counter((entry.label, fold) for entry, fold in zip(entries, folds, strict=True))
    assert set(per_class.values()) <= {7, 8, 9}
    grouped = collection(200, group=lambda i: f"g{i // 8}")
    folds = assign_folds(grouped, 5, 0)
    assert len({(entry.group, fold) for entry, fold in zip(grouped, folds, strict=True)}) == 25
    assert assign_folds(grouped[::-1], 5, 0) == folds[::-1]


def test_folds_divide_groups_only_when_they_must(capsys):
    assert len(set(assign_folds(collection(50, group=lambda i: f"g{i % 2}"), 5, 0))) == 5
    assert "folds share groups" in capsys.readouterr().err
    one_class_a_group = collection(50, group=lambda i: f"g{i % 5}")
    folds = assign_folds(one_class_a_group, 5, 0)
    assert len({(e.label, fold) for e, fold in zip(one_class_a_group, folds, strict=True)}) == 25


def test_the_last_dated_statue_trains():
    entries = split(collection(40, year=lambda i: 1200 if i < 2 else None))
    assert "train" in {entry.split for entry in entries[:2]}
