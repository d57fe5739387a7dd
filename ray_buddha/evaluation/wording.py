"""Years and shares as people write them."""


def year(value: float) -> str:
    whole = round(value)
    return f"{-whole} BCE" if whole < 0 else str(whole)


def span(first: int | None, last: int | None) -> str:
    if first is None or last is None:
        return ""
    if first == last:
        return year(first)
    if last < 0:
        return f"{-first}–{year(last)}"
    return f"{year(first)}–{last}{' CE' if first < 0 else ''}"


def share(value: float, *, certain: bool = True) -> str:
    """A percentage that is never rounded to all or to none. A model's chance is never `certain`."""
    exact = certain and value in (0, 1)
    if value >= 0.995 and not exact:
        return ">99%"
    return "<1%" if value <= 0.005 and not exact else f"{value:.0%}"
