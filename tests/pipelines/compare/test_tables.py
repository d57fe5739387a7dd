import csv
import io

from ray_buddha.catalogue.entry import TEST, Entry
from ray_buddha.evaluation.outcomes import Outcome
from ray_buddha.pipelines.compare.results import Cells, Result
from ray_buddha.pipelines.compare.rows import choose_rows
from ray_buddha.pipelines.compare.scores import agreement, line
from ray_buddha.pipelines.compare.tables import CLASS, Estimate, Line, Table


def folds(*years):
    """Two folds of one statue each: one from 1200, and one from 1000 to 1100."""
    entries = [
        Entry(row, "a.jpg", year_from=first, year_to=last, split=TEST)
        for row, (first, last) in enumerate([(1200, 1200), (1000, 1100)])
    ]
    return [
        Result(outcomes=[Outcome(entry, [entry.row], year, year - 25, year + 25)])
        for entry, year in zip(entries, years, strict=True)
    ]


def test_folds_are_pooled_and_paired_with_the_default():
    (row,) = choose_rows("no-c")
    figures = line(row, folds(1220, 1110), folds(1190, 1100)).figures
    values = {name: figures[name].value for name in ("n", "mae", "mae_exact", "range_error")}
    assert values == {"n": 2, "mae": 40, "mae_exact": 20, "range_error": 15}
    assert figures["coverage_90"].value == 0.5
    assert figures["mae_gap"] == Estimate(10, 10, 10)


def test_agreement_is_the_share_of_chosen_cells_that_the_teacher_marks():
    def photo(marks, chosen):
        marked = [cell in marks for cell in range(16)]
        return Cells(row=0, on_photo=[True] * 16, teacher=[], glsa=[], marked=marked, chosen=chosen)

    photos = [photo({5, 6}, [5, 6]), photo({5, 9}, [9, 15])]
    figures = agreement(choose_rows("dbn-glsa")[0], photos).figures
    shares = [figures[f"{choice}_cells"].value for choice in ("glsa", "usual", "random")]
    assert shares == [0.75, 0.5, 0.125]


def test_a_class_name_stays_text():
    figures = {"top1": Estimate(0.5, 0.25, 0.75), f"{CLASS}=阿弥陀 | <b>": Estimate(1)}
    table = Table("recognition", "Recognition", [Line("dbn", "DBN", figures)], [])
    assert table.markdown().splitlines()[2:] == [
        r"| method |            top-1, % | =阿弥陀 \| \<b\>, % |",
        r"| ------ | ------------------: | ---------------: |",
        r"| DBN    | 50.0 (25.0 to 75.0) |              100 |",
    ]
    assert list(csv.reader(io.StringIO(table.csv().decode("utf-8-sig")))) == [
        ["row", "method", "top1", "top1_low", "top1_high", "class:=阿弥陀 | <b>"],
        ["dbn", "DBN", "0.5", "0.25", "0.75", "1"],
    ]
