from hypothesis import example, given, settings
from hypothesis import strategies as st

from ray_buddha.catalogue.dates import DateError, DateRange, read_date, read_dates
from ray_buddha.catalogue.dates.spelling import built_in

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

WORDS = [word for row in built_in("words.csv") for word in row["spellings"].split("|")[:3]]
NAMES = ["Edo", "Jin", "Meiji", "Taihe", "元", "太和", "建仁", "고종", "Bakumatsu", "Korea", "base"]
SHAPES = [*"()-~,;/:.?", "十", "三", "丙午", "12th", "0th", "1200s", "XII", "18--", "1/2/1900"]
pieces = st.sampled_from(WORDS) | st.sampled_from(NAMES + SHAPES) | st.integers(0, 2600).map(str)
# Random characters seldom get past the tokeniser; a jumble of its own words does.
jumbles = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(pieces, max_size=10))
cells = jumbles | st.text() | st.integers() | st.floats() | st.dates() | st.none()
cultures = st.sampled_from([None, "Japan", "Thailand"]) | st.text(max_size=10)
years = st.integers(100, 2000)


def check_outcome(row, culture):
    try:
        found = read_dates(row, culture)
    except DateError as error:
        assert str(error).endswith(".")
        return
    if found is None:
        return
    ends = [year for year in (found.year_from, found.year_to) if year is not None]
    assert ends == sorted(ends)
    assert len(ends) == (1 if found.kind == "open" else 2)
    assert found.kind != "year" or found.year_from == found.year_to


@seeded
@given(cells, cultures)
def test_any_cell_gives_a_range_none_or_a_date_error(cell, culture):
    check_outcome([cell], culture)


@seeded
@given(st.lists(jumbles, max_size=3), cultures)
def test_so_does_any_row(row, culture):
    check_outcome(row, culture)


@seeded
@given(st.lists(pieces, min_size=1, max_size=3))
@example(["Edo(1-"])
@example(["宋(1-"])
def test_so_does_the_longest_text(repeated):
    check_outcome([("".join(repeated) * 1000)[:1000]], None)


@seeded
@given(st.integers(-3000, 2000).filter(bool), st.integers(0, 500), st.sampled_from("-–—~"))
def test_a_written_range_reads_back(first, length, dash):
    last = min(first + length, 2000) or 1
    found = read_date(str(DateRange(first, last, "range")).replace("–", dash))
    assert (found.year_from, found.year_to) == (first, last)


@seeded
@given(years, st.sampled_from(["after {}", "before {}", "{} or later", "{}年以前", "post-{}"]))
def test_an_open_end_never_becomes_a_year(year, form):
    assert read_date(form.format(year)).kind == "open"
