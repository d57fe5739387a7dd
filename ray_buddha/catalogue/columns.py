"""Which column of a spreadsheet plays which role."""

import re
from collections.abc import Mapping, Sequence

from ray_buddha.catalogue.text import fold, listed
from ray_buddha.errors import UserError

# Whole headers, the surest first. Matching whole headers is what keeps "Date acquired" and
# "Artist Begin Date" from ever dating a statue.
_USUAL_HEADERS = {
    "image": """image, image file, image filename, image path, image name, photo, photo file,
        photo filename, photo path, photograph, picture, img, filename, file, file path, path,
        image url, image uri, image link, photo url, primary image, image web,
        画像, 画像ファイル, 画像ファイル名, 写真, ファイル名, 画像URL, 图片, 圖片, 图像, 圖像,
        照片, 文件名, 檔名, 사진, 이미지, 파일명, รูปภาพ, ภาพ, ชื่อไฟล์""",
    "date": """date, object date, creation date, date created, date made, date of creation,
        production date, display date, date display, date text, dated, dating, year, year made,
        century, period century, date period, period date, datierung, datation,
        年代, 制作年, 制作年代, 製作年, 製作年代, 制作時期, 造立年, 造像年, 西暦, 和暦, 年,
        世紀, 世纪, 時代世紀, 紀年, 纪年, 연대, 제작연대, 제작시기, 시대세기, อายุสมัย""",
    "period": """period, dynasty, reign, era, period dynasty, dynasty period, time period,
        時代, 时代, 朝代, 王朝, 시대, 국적시대, สมัย""",
    "year_from": """year from, from year, date from, start year, year start, begin year, start date,
        date start, begin date, date begin, object begin date, earliest year, earliest date,
        date earliest, creation date earliest, year min, min year, not before, earliest period,
        時代範囲開始, 開始年""",
    "year_to": """year to, to year, date to, end year, year end, end date, date end,
        object end date, latest year, latest date, date latest, creation date latest, year max,
        max year, not after, latest period, 時代範囲終了, 終了年""",
    "culture": """culture, country, country of origin, country origin, place of origin, origin,
        place made, production place, 文化, 国, 制作地, 国家, 國家, 국적, ประเทศ""",
    "label": """label, deity, deity name, class, class name, iconography,
        尊名, 尊格, 像種, 존명, 존격""",
    "title": """title, object title, title of work, name, object name,
        作品名, 名称, 名稱, 像名, 品名, タイトル, 标题, 標題, 작품명, 명칭, ชื่อ""",
    "object": """object, accession number, accession no, accession, acc no, object number,
        object no, inventory number, inventory no, inv no, museum number, registration number,
        catalogue number, catalog number, cat no, statue id, object id,
        機関管理番号, 管理番号, 収蔵番号, 所蔵品番号, 資料番号, 登録番号, 管理対象ID, 藏品编号,
        文物编号, 文物統一編號, 소장품번호, 유물번호, เลขทะเบียน, id""",
    "group": """group, temple, temple name, monastery, book,
        寺院, 寺院名, 寺名, 寺社, 寺庙, 사찰, วัด""",
    "split": "split, subset",
    "face": "face",
}
ROLES = tuple(_USUAL_HEADERS)

_HARMLESS_SUFFIX = re.compile(r"\((s|ce|ad|bce? ?/ ?(ce|ad)|text|en|english|optional)\)$")


def header_key(header: str) -> str:
    return re.sub(r"[\s./:#*'\"()・]", "", _HARMLESS_SUFFIX.sub("", fold(header)))


_KNOWN = {
    header_key(header): (role, rank)
    for role, headers in _USUAL_HEADERS.items()
    for rank, header in enumerate(headers.split(","))
}
_FURTHER_IMAGES = {"additionalimages", "alternateimages", "otherimages"}


def _usual_role(header: str) -> tuple[str, int] | None:
    key = header_key(header)
    # "Images", "Image 2" and "Photo 3" count as "Image" and "Photo".
    return _KNOWN.get(key) or _KNOWN.get(re.sub(r"(s|(?<=\D)\d)$", "", key))


def count_roles(headers: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How many roles these headers would fill: the measure of a header row."""
    keys = {header_key(header) for header in headers if header}
    usual = {found[0] for header in headers if (found := _usual_role(header))}
    return len(usual | {role for role, header in chosen.items() if header_key(header) in keys})


def find_columns(headers: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns of each role, the surest first. `chosen` holds the user's own choices."""
    picked = {role: _named(headers, role, header) for role, header in chosen.items()}
    taken = {column for columns in picked.values() for column in columns}
    ranked: dict[str, list[tuple[int, int]]] = {role: [] for role in ROLES}
    for column, header in enumerate(headers):
        if column not in taken and (found := _usual_role(header)):
            ranked[found[0]].append((found[1], column))
    columns = {}
    for role, candidates in ranked.items():
        if role not in ("date", "period", "culture", "title"):
            # "File" beside "Image URL" is the same photo again, but "Image 2" is another.
            candidates = [pair for pair in candidates if pair[0] == min(candidates)[0]]
        columns[role] = [column for _, column in sorted(candidates)]
    columns["image"] += [i for i, name in enumerate(headers) if header_key(name) in _FURTHER_IMAGES]
    return columns | picked


def _named(headers: Sequence[str], role: str, wanted: str) -> list[int]:
    if not wanted:
        return []
    exact = [i for i, header in enumerate(headers) if header == wanted]
    loose = [i for i, header in enumerate(headers) if header_key(header) == header_key(wanted)]
    if not loose:
        raise UserError(
            f"There is no column {wanted!r} to use as {role}. "
            f"The headers are: {listed([header for header in headers if header], 60)}."
        )
    return exact or loose
