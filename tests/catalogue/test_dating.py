import pytest

HEADER = "image,date,period,year_from,year_to,culture\n"


@pytest.fixture
def entry(read_csv, touch):
    touch("a.jpg")
    return lambda cells, **settings: read_csv(f"{HEADER}a.jpg,{cells}\n", **settings).entries[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("19th century,Edo period (1603-1867),,,", (1801, 1867)),
        (",Kamakura period (1185-1333),1250,1275,", (1250, 1275)),
        ("12th century,,1100,1199,", (1101, 1200)),
        ("1203,,1200,1299,", (1203, 1203)),
        ("607,,0606-12-29,0606-12-29,", (607, 607)),
        (",,-0202-01-05,0008-01-03,", (-202, 8)),
        (",,−200,-100.0,", (-200, -100)),
        (',,"1,203",1.210,', (1203, 1210)),
        (",,206 BCE,220 CE,", (-206, 220)),
        (",,-100,0,", (-100, 0)),
        (",,1.203E+03,1.210E+03,", (1203, 1210)),
        (",,-2.00E+02,-1,", (-200, -1)),
        ("6.07E+02,,,,", (607, 607)),
        ("n.d.,,1700,1900,", (1700, 1900)),
        ("Jin dynasty,,1115,1234,China", (1115, 1234)),
        ("Xyzzy period,,500,599,", (500, 599)),
        ("1203,,1203,,", (1203, 1203)),
    ],
)
def test_the_narrowest_reading_wins(entry, cells, expected):
    found = entry(cells)
    assert (found.year_from, found.year_to, found.problem) == (*expected, None)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (",,0,0,", "none"),
        ("N/A,-,,,", "none"),
        ("after 1844,,1844,1844,", "open"),
        ("after 1844,,1844,9999,", "open"),
        (",,,1989,", "open"),
    ],
)
def test_some_rows_have_no_years_and_no_problem(entry, cells, kind):
    found = entry(cells)
    assert (found.year_from, found.year_to, found.date_kind) == (None, None, kind)
    assert found.problem is None


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1203,,1500,1599,", "contradicts"),
        ("12th century,,1200,1299,", "contradicts"),
        ("8th century,Edo period,,,", "contradicts"),
        (",,200,100,", "backwards"),
        (",,2300,2350,", "Buddhist Era"),
        (",,1203,,", "no end"),
        ("1.20E+03,,,,", "rounded"),
        ("43417,,,,", "count of days"),
        (",,(206),220,", "BCE or CE"),
        ("Gupta style of the 6th century,,500,599,", "style"),
        ("Jin dynasty,,,,China", "ambiguous"),
    ],
)
def test_a_doubtful_date_is_reported_and_not_used(entry, cells, cause):
    found = entry(cells)
    assert found.year_from is None and found.image
    assert cause in found.problem


def test_the_default_culture_settles_only_rows_without_one(entry):
    assert entry("Three Kingdoms,,,,", culture="Korea").year_to > 600
    assert entry("Three Kingdoms,,,,China", culture="Korea").year_to < 300


def test_a_mistyped_default_culture_is_pointed_out(read_csv):
    def notes(culture):
        return " ".join(read_csv("image,date\na.jpg,1203\n", culture=culture).notes)

    assert "culture 'Koera'" in notes("Koera") and "culture" not in notes("Korean")


def test_a_century_column_needs_no_word(read_csv):
    entries = read_csv("image,Century\na,12\nb,2nd\nc,12-13\n").entries
    assert [(e.year_from, e.year_to) for e in entries] == [(1101, 1200), (101, 200), (1101, 1300)]


def test_other_dates_are_never_the_statues(read_csv):
    header = "image,Date Acquired,AccessionYear,Artist Begin Date,重文指定年月日,Date (acquired)"
    catalogue = read_csv(f"{header}\na.jpg,1989,1989,1797,20120223,1989\n")
    assert catalogue.entries[0].date is None
    assert any("--column date=" in note for note in catalogue.notes)
