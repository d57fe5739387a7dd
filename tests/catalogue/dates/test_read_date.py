import csv
import pickle
import re
from datetime import date, datetime

import pytest

from ray_buddha.catalogue.dates import AmbiguousDate, DateError, DateRange, read_date

ENGLISH = {
    "1203": (1203, 1203),
    "1896.0": (1896, 1896),
    "57": (57, 57),
    "1615–24": (1615, 1624),
    "1798-02": (1798, 1802),
    "1801/25": (1801, 1825),
    "between 1200 and 1250": (1200, 1250),
    "1840s": (1840, 1849),
    "1660–80s": (1660, 1689),
    "1890s–1900s": (1890, 1909),
    "1900s–1920s": (1900, 1929),
    "186-?": (1860, 1869),
    "1200s": (1200, 1299),
    "late 1200s-early 1300s": (1270, 1329),
    "ca. 1800": (1790, 1810),
    "c.1769": (1759, 1779),
    "ca. 600": (575, 625),
    "1200 ± 50": (1150, 1250),
    "ca. 12th century": (1075, 1225),
    "12th–13th century": (1101, 1300),
    "12-13TH CENTURIES": (1101, 1300),
    "late 5th–early 6th century": (471, 530),
    "mid- to late 6th century": (541, 590),
    "second half of the twelfth century": (1151, 1200),
    "12th century, first quarter": (1101, 1125),
    "X-XI century": (901, 1100),
    "12th c.": (1101, 1200),
    "16th cantury (?)": (1501, 1600),
    "2nd–1st century B.C.": (-200, -1),
    "1st century B.C.–A.D. 1st century": (-100, 100),
    "3rd millennium BCE": (-3000, -2001),
    "206 BCE-220 CE": (-206, 220),
    "206 B.C.–220": (-206, 220),
    "-500 to -300": (-500, -300),
}
DAYS = {
    "11/13/1918": (1918, 1918),
    "13.11.1918": (1918, 1918),
    "1918-11-13 00:00:00": (1918, 1918),
    "1918-11": (1918, 1918),
    "13-Nov-1918": (1918, 1918),
    "November 13th, 1918": (1918, 1918),
    "March-April 1918": (1918, 1918),
    "3rd month, 1860": (1860, 1860),
    "January 1926-June 1927": (1926, 1927),
}
PERIODS = {
    "Kamakura": (1185, 1333),
    "Northern Wei": (386, 534),
    "Koryŏ dynasty": (918, 1392),
    "Sukhothai": (1238, 1438),
    "Pala": (750, 1200),
    "Gandhara": (1, 500),
    "pre-Angkor period": (500, 802),
    "Ch'ien-lung period": (1736, 1795),
    "early Kamakura period": (1185, 1229),
    "Heian–Kamakura": (794, 1333),
    "Jin–Yuan dynasty": (1115, 1368),
    "Korea, Three Kingdoms": (-57, 668),
    "Edo period (1615–1868)": (1615, 1868),
    "Kushan period, 1-299": (1, 299),
    "Edo period (1603-1867), 19th century": (1801, 1867),
    "Edo period - 18th century": (1701, 1800),
    "Ming (1368–1644) or Qing (1644–1911) dynasty": (1368, 1911),
    "Banshan phase (ca. 2650–2350 B.C.)": (-2650, -2350),
    "after 1945, before 1957": (1945, 1957),
}
OTHER_CALENDARS = {
    "dated 486 (10th year of Taihe reign)": (486, 486),
    "Meiji 20": (1887, 1887),
    "1796 (Kansei, 6th year)": (1796, 1796),
    "1461 (Samvat 1519)": (1461, 1461),
    "Samvat 1519": (1462, 1462),
    "B.E. 2100": (1557, 1557),
    "A.H. 1100": (1689, 1689),
}
SEVERAL_EVENTS = {
    "1203, restored 1750": (1203, 1203),
    "restored 1750; made 1203": (1203, 1203),
    "1203; base 1750": (1203, 1203),
    "1904, printed 1960": (1904, 1904),
    "12th century (restored)": (1101, 1200),
    "19th century copy of a 12th century original": (1801, 1900),
    "Gupta style, 19th century": (1801, 1900),
    "Xuande mark, 18th century": (1701, 1800),
    "undated, 1920–30": (1920, 1930),
    "明治9年／平成12年改修": (1876, 1876),
    "明治後期／明治40年・平成2年改修": (1900, 1912),
}
ASIAN = {
    "建仁3年": (1203, 1203),
    "建仁三年十月三日": (1203, 1203),
    "一二〇三年": (1203, 1203),
    "鎌倉時代・建仁３年（１２０３）": (1203, 1203),
    "大正元": (1912, 1912),
    "文化7～9": (1810, 1812),
    "昭和30年代": (1955, 1964),
    "7世紀後半": (651, 700),
    "8世紀末〜9世紀初": (776, 825),
    "平安時代・12世紀": (1101, 1185),
    "平安・鎌倉時代": (794, 1333),
    "江戸時代": (1603, 1868),
    "江戶時代": (1603, 1868),
    "江户时代": (1603, 1868),
    "北魏正光五年": (524, 524),
    "宋": (960, 1279),
    "宋元嘉十四年": (437, 437),
    "乾隆丙午年": (1786, 1786),
    "大明宣德年製": (1426, 1435),
    "明末清初": (1576, 1710),
    "公元前3世纪": (-300, -201),
    "20世纪30年代": (1930, 1939),
    "14세기 중엽": (1334, 1367),
    "고려 공민왕 12년": (1363, 1363),
    "조선 세종 즉위년": (1418, 1418),
    "건륭 3년": (1738, 1738),
    "พุทธศตวรรษที่ ๑๙": (1258, 1357),
    "สมัยสุโขทัย พุทธศตวรรษที่ 19-20": (1258, 1438),
    "พ.ศ. ๒๓๒๕": (1782, 1782),
}
READINGS = ENGLISH | DAYS | PERIODS | OTHER_CALENDARS | SEVERAL_EVENTS | ASIAN


@pytest.mark.parametrize(("text", "years"), READINGS.items())
def test_reads(text, years):
    found = read_date(text)
    assert (found.year_from, found.year_to) == years


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (1203, DateRange(1203, 1203, "year")),
        (-206.0, DateRange(-206, -206, "year")),
        (date(1918, 11, 13), DateRange(1918, 1918, "year")),
        (datetime(1918, 11, 13, 9, 30), DateRange(1918, 1918, "year")),
        ("1203–10", DateRange(1203, 1210, "range")),
        ("Kamakura period, 13th century", DateRange(1201, 1300, "century")),
        ("Nara period (710–794)", DateRange(710, 794, "period")),
        ("after 1844", DateRange(1844, None, "open")),
        ("1844年以降", DateRange(1844, None, "open")),
        ("18th century or later", DateRange(1701, None, "open")),
        ("before 1200", DateRange(None, 1200, "open")),
        ("?–1200", DateRange(None, 1200, "open")),
    ],
)
def test_tells_the_kind(cell, expected):
    assert read_date(cell) == expected


@pytest.mark.parametrize(
    "cell",
    [
        None,
        "",
        " ",
        "-",
        "?",
        0,
        0.0,
        "0–0",
        float("nan"),
        "n.d.",
        "Date Unknown",
        "年代不詳",
        "미상",
    ],
)
def test_no_date(cell):
    assert read_date(cell) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Gupta style of the 6th century", "a style"),
        ("in the style of the Tang dynasty (618–907)", "a style"),
        ("restored 1750", "a repair"),
        ("Gift of a friend, 1929", "an acquisition"),
        ("1979.6", "no year"),
        ("height 120 cm", "no year"),
        ("11/13/18", "no year"),
        ("Nov-18", "no year"),
        ("金銅", "no year"),
        ("Kennin-ji", "no year"),
        ("Eastern Tang dynasty", "known period"),
        ("Heian or Unheard period", "known period"),
        ("雲雲3年", "known period"),
        ("12", "years or centuries"),
        ("建仁19年", "lasted 4 years"),
        ("2450", "future"),
        ("1650-1600", "ends before it begins"),
        ("建仁3年(1303)", "1203 contradicts 1303"),
        ("Kamakura period, 1650", "contradicts 1650"),
        ("1203 " * 300, "longer than 1000"),
    ],
)
def test_names_the_cause(text, cause):
    with pytest.raises(DateError, match=cause):
        read_date(text)


@pytest.mark.parametrize(
    ("text", "culture", "first_years"),
    [
        ("Jin dynasty", "China", [265, 1115]),
        ("Three Kingdoms", None, [-57, 220]),
        ("太和元年", "China", [227, 366, 477, 827]),
        ("고종 9년", "Korea", [1222, 1872]),
        ("Samvat 897", None, [840, 1777]),
    ],
)
def test_ambiguity_lists_the_candidates(text, culture, first_years):
    with pytest.raises(AmbiguousDate) as raised:
        read_date(text, culture)
    error = pickle.loads(pickle.dumps(raised.value))  # As a worker process returns it.
    assert [candidate.year_from for candidate in error.candidates] == first_years
    assert all(str(candidate) in str(error) for candidate in error.candidates)


@pytest.mark.parametrize(
    ("text", "culture", "first_year"),
    [
        ("Three Kingdoms", "Korean", -57),
        ("Three Kingdoms", "China (Xinjiang Autonomous Region)", 220),
        ("貞観8年", "日本", 866),
        ("貞観8年", "Korea", 634),
        ("唐 貞観8年", "Japan", 634),
        ("Samvat 897", "Nepal, Kathmandu Valley", 1777),
        ("2450", "Thailand", 1907),
    ],
)
def test_culture_settles(text, culture, first_year):
    assert read_date(text, culture).year_from == first_year


@pytest.mark.parametrize("name", ["english", "east-asian"])
def test_agrees_with_museums(shared_data, name):
    with open(shared_data / "dates" / f"{name}.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    open_ended = re.compile(r"\b(after|before|or later|or earlier)\b", re.IGNORECASE)
    rows = [row for row in rows if not open_ended.search(row["text"])]
    right = wrong = 0
    for row in rows:
        try:
            found = read_date(row["text"], row["culture"])
        except DateError:
            continue
        if found and found.kind != "open":
            first, last = int(row["year_from"]), int(row["year_to"])
            right += abs(found.year_from - first) <= 25 and abs(found.year_to - last) <= 25
            wrong += found.year_from > last + 25 or found.year_to < first - 25
    assert right / len(rows) >= 0.95
    assert wrong / len(rows) <= 0.005
