import random
import re

import pytest

from ray_buddha.catalogue.entry import TRAIN
from ray_buddha.evaluation.metrics import measure
from ray_buddha.evaluation.report import render_report
from ray_buddha.evaluation.report.dating import dating_section
from ray_buddha.evaluation.report.recognition import recognition_section


def report(card, outcomes):
    return render_report(card, measure(card, outcomes), outcomes, None, pictures=False)


def test_training_writes_a_whole_report_that_fetches_nothing(tiny_model):
    page = (tiny_model / "report.html").read_text("utf-8")
    headings = ["by period", "by kind of date", "by culture", "largest errors", "taken for what"]
    assert all(heading in page for heading in [*headings, "Class by class", "Disputed entries"])
    addresses = re.findall(r'(?:src|href)="(#|[^,"]*)', page)
    assert set(addresses) == {"#", "data:image/jpeg;base64"}


def test_cautions_come_before_any_figure(card, dated):
    page = report(card.model_copy(update={"cautions": ["No better."]}), [dated(0, 0, 123)])
    assert page.index("No better.") < page.index("The collection has") < page.index("123 <small>")
    assert "<img" not in page


def test_a_group_on_both_sides_of_the_split_is_named(card, dated):
    tested = dated(900, 900, 900, group="Todaiji")
    assert "Todaiji" in report(card, [tested, dated(900, 900, 900, split=TRAIN, group="Todaiji")])
    assert "Todaiji" not in report(card, [tested, dated(900, 900, 900, split=TRAIN, group="Toji")])


def test_users_text_stays_text(card, dated, labelled):
    text = '"><script>'
    card = card.model_copy(update={"classes": [text, text + "2"], "commonest_class": text})
    outcomes = [
        dated(900, 900, 1200, title=text, culture=text, object=text),
        labelled(text, "Jizo"),
    ]
    page = report(card, outcomes)
    assert "<script" not in page and "&#34;&gt;&lt;script&gt;" in page and "&amp;lt;" not in page


@pytest.mark.parametrize("kinds", ["", "d", "l", "dl"])
def test_any_model_has_a_report(card, dated, labelled, kinds):
    made = {"d": dated(1000, 1000, 1000), "l": labelled("Amida", "Amida")}
    page = report(card, [made[kind] for kind in kinds])
    assert ('id="dates"' in page, 'id="classes"' in page) == ("d" in kinds, "l" in kinds)


def test_the_page_stays_small_for_a_huge_collection(card, dated, labelled):
    draw = random.Random(0).randrange
    years = [draw(-300, 2000) for _ in range(5000)]
    outcomes = [dated(y, y, y + draw(-99, 99), culture=f"place {draw(500)}") for y in years]
    outcomes += [labelled(f"class {draw(500)}", f"class {draw(500)}") for _ in years]
    assert len(report(card, outcomes)) < 500_000
    assert sum(row.total() for row in recognition_section(outcomes).confusion.values()) == 5000


def test_each_culture_is_held_against_its_own_training_median(card, dated):
    learned = [dated(year, year, year, split=TRAIN, culture="Japan") for year in (1200, 1300, 1900)]
    tested = [dated(1350, 1350, 1330, culture="japan"), dated(400, 400, 500, culture="India")]
    groups = dating_section(card, learned + tested).by_culture
    assert {g.name: (g.error, g.guess_error) for g in groups} == {
        "Japan": (20, 50),
        "India": (100, 600),
    }


def test_periods_are_named_where_the_culture_is_known(card, dated):
    outcomes = [dated(1203, 1203, 1200), dated(1000, 1100, 1100)]
    named = dating_section(card.model_copy(update={"culture": "Japan"}), outcomes).by_period
    assert [(group.name, group.lean) for group in named] == [("Heian", 50), ("Kamakura", -3)]
    assert dating_section(card, outcomes).by_period[0].name == "1050–1099"
