"""From tokens to the dates that a text mentions.

    text    = (mention | event word | any other token)*
    mention = [after | before] term (link term)* [or later | or earlier]
    term    = (about | part | calendar)* [head] (about | part | calendar)*
    head    = number [unit] | name [year of the era] [period] ["(" mention ")"]

Catalogues put free words around their dates, so the parser steps over what it does not know.
"""

from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from itertools import takewhile

from ray_buddha.catalogue.dates.tables import Sense
from ray_buddha.catalogue.dates.tokens import END, Token

COUNTS = ("number", "ordinal")
LONG_UNITS = ("century", "millennium")
STOPS = (",", ";", "(", ")", "end")
EVENT_WORDS = ("other event", "other event follows", "lesser event")


@dataclass
class Term:
    """One end of a range, as written: "late 5th" has no unit until its neighbour lends one."""

    number: str = ""
    unit: str = ""  # year, tens, ordinal, century, millennium or cycle
    senses: tuple[Sense, ...] = ()
    stated: "list[Term] | None" = None  # The years in "Edo period (1603–1867)".
    parts: list[tuple[Fraction, Fraction]] = field(default_factory=list)
    calendar: str = ""
    calendar_leads: bool = False
    about: bool = False
    margin: int = 0
    link: str = ""  # How it joins the term before it: to, or, /

    @property
    def has_head(self) -> bool:
        return bool(self.number or self.senses or self.stated)


class Role(Enum):
    MAKING = "the making"
    LESSER = "a printing or a preface"
    STYLE = "a style or a model, and not when the object was made"
    OTHER = "a repair or some other event, and not when the object was made"
    PROVENANCE = "an acquisition, and not when the object was made"


@dataclass
class Mention:
    terms: list[Term]
    open_end: str = ""  # after or before
    role: Role = Role.MAKING
    labelled: bool = False  # It has words of its own, as in "base 1750".
    clause: int = 0


class Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._at = 0

    def _peek(self, ahead: int = 0) -> Token:
        index = self._at + ahead
        return self._tokens[index] if 0 <= index < len(self._tokens) else END

    def _sees(self, *kinds: str | tuple[str, ...]) -> bool:
        """Whether the next tokens are of these kinds, in this order."""
        return all(
            self._peek(ahead).kind in ((kind,) if isinstance(kind, str) else kind)
            for ahead, kind in enumerate(kinds)
        )

    def _take(self, *kinds: str) -> Token | None:
        if not self._sees(kinds):
            return None
        self._at += 1
        return self._peek(-1)

    def text(self) -> list[Mention]:
        mentions: list[Mention] = []
        role, labelled, clause, last_end = Role.MAKING, False, 0, -1
        while self._peek() is not END:
            if mention := self._mention():
                mention.role, mention.clause = role, clause
                mention.labelled = labelled or self._sees("word")
                mentions.append(mention)
                last_end = self._at
                continue
            kind = self._peek().kind
            just_read = mentions[-1:] if last_end == self._at else []
            self._at += 1
            if kind in (";", "/"):
                role, labelled, clause = Role.MAKING, False, clause + 1
            elif kind in (",", ")") and role is not Role.PROVENANCE:  # "Gift of X, 1929"
                role, labelled = Role.MAKING, False
            elif kind in ("word", ":"):
                labelled = True
            elif kind in ("style", "style of"):
                _assign(just_read, Role.STYLE)
            elif kind == "other event":
                # In "1876／1940・1974改修" one word speaks for the whole of a later clause.
                _assign([m for m in mentions[1:] if 0 < m.clause == clause] + just_read, Role.OTHER)
            role = _ROLE_OF_WHAT_FOLLOWS.get(kind, role)
        return mentions

    def _mention(self) -> Mention | None:
        start = self._at
        bound = self._take("after", "before")
        terms = self._terms()
        if not any(term.has_head for term in terms):
            self._at = start
            return None
        if self._take("measure"):
            return Mention([])
        self._at += self._sees(",", ("or later", "or earlier"))
        bound = self._take("or later", "or earlier") or bound
        if self._sees("to", (")", "end")) and not terms[-1].senses:
            bound = self._take("to")
        if bound is None:
            return Mention(terms)
        return Mention(terms, "before" if bound.kind in ("before", "or earlier") else "after")

    def _terms(self) -> list[Term]:
        terms: list[Term] = []
        link, end = "", self._at
        while term := self._term():
            term.link, end = link, self._at
            terms.append(term)
            if not (link := self._link()):
                break
        self._at = end
        return terms

    def _link(self) -> str:
        if self._sees("/") and any(t.kind in EVENT_WORDS for t in self._tokens[self._at :]):
            return ""  # The slash parts two events.
        link = self._take("to", "or", "/")
        while link and not self._sees_minus() and self._take("to"):
            pass  # "mid- to late", "early- or mid-"
        return (self._take("or") or link).kind if link else ""

    def _sees_minus(self) -> bool:
        first = self._at == 0
        after_link = self._peek(-1).kind == "to" and self._tokens[0].text == "-"
        return (first or after_link) and self._peek().text == "-" and self._sees("to", "number")

    def _term(self) -> Term | None:
        term, start = Term(), self._at
        if self._sees_minus():
            self._at, term.calendar = self._at + 1, "bce"
        while token := self._take("about", "part", "calendar", "century first"):
            _qualify(term, token)
            term.calendar_leads = bool(term.calendar)
            self._at += token.kind == "part" and self._sees("to", (*COUNTS, "tens", "name"))
        if self._named(term) or self._numbered(term):
            self._qualifiers_after(term)
        elif not term.parts:
            self._at = start
            return None
        return term

    def _qualifiers_after(self, term: Term) -> None:
        while True:
            if self._sees((",", "("), "part", STOPS):
                self._at += 1  # "12th century, second half"
            if self._sees("margin", "number"):
                term.margin, self._at = int(self._peek(1).value), self._at + 2
            token = self._peek()
            # Chinese, Japanese and Korean put a part after its whole; English only at a stop.
            trails = token.text >= "\u3000" or self._peek(1).kind in STOPS
            if not (
                token.kind == "about after"
                or (token.kind in ("part", "about") and trails and token.text != "约")
                or (token.kind == "calendar" and not term.calendar)
            ):
                return
            _qualify(term, token)
            self._at += 1

    def _numbered(self, term: Term) -> bool:
        if self._sees(COUNTS, "year", "name") and _eras(self._peek(2)):  # "10th year of Taihe"
            term.number, term.unit, term.senses = self._peek().value, "year", _eras(self._peek(2))
            self._at += 3
            self._take("period")
            return True
        if not (count := self._take(*COUNTS, "tens")):
            return False
        term.number = count.value
        if unit := self._take("year", "decade", *LONG_UNITS):
            term.unit = "tens" if unit.kind == "decade" else unit.kind
        elif count.kind != "number":
            term.unit = term.unit or count.kind
        if count.kind == "ordinal" and term.unit == "year":
            term.unit = "ordinal"
        if term.unit == "century" and self._sees("number", "decade"):  # 20世纪30年代
            term.number, term.unit = (
                str(int(term.number) * 100 - 100 + int(self._peek().value)),
                "tens",
            )
            self._at += 2
        return True

    def _named(self, term: Term) -> bool:
        start, before = self._at, self._peek(-1)
        if not (name := self._take("name", "word")):
            return False
        if (eras := _eras(name)) and self._year_of_era(term):
            term.senses = eras
            return True
        is_period = bool(self._take("period"))
        term.stated = self._stated_years()
        if term.stated and (is_period or name.senses or self._sees(("to", "or", "period"))):
            self._take("period")
            term.senses = name.senses
            return True
        # A name inside other words is likely a place or a person: "Kennin-ji", 金銅, 清水寺.
        after = self._peek(1) if self._sees(("to", "or")) else self._peek()
        if before.kind in ("to", "or"):
            before, is_period = self._tokens[max(start - 2, 0)], False
        is_alone = is_period or (before.kind != "word" and after.kind != "word")
        if name.senses and is_alone and before.kind != "direction":
            term.senses = name.senses
            return True
        self._at, term.stated = start, None
        return False

    def _year_of_era(self, term: Term) -> bool:
        start = self._at
        self._take("period")
        self._at += self._sees((",", "("), COUNTS, "year") or self._sees(",", "year", "number")
        self._take("year")
        is_century = self._sees(COUNTS, LONG_UNITS) or self._sees(COUNTS, "to", COUNTS, LONG_UNITS)
        is_year = self._sees("number") or self._sees("ordinal", "year")
        if is_year and not is_century and int(self._peek().value) < 200:
            term.number = self._peek().value
            self._at += 1
            term.unit = "tens" if self._take("decade") else "year"
            self._take("cycle")
        elif cycle := self._take("cycle"):
            term.number, term.unit = cycle.value, "cycle"
        else:
            self._at = start
            return False
        self._take("year", "period")
        self._take("cycle")
        return True

    def _stated_years(self) -> list[Term] | None:
        start = self._at
        inside = takewhile(lambda token: token.kind != ")", self._tokens[start + 1 :])
        if self._sees("(", ("about", "calendar", "number")) and all(t.kind != "(" for t in inside):
            self._at += 1
            terms = self._terms()
            are_years = all(t.number and not t.senses and t.unit in ("", "year") for t in terms)
            if len(terms) == 2 and are_years and (self._take(")") or self._sees("end")):
                return terms
        self._at = start
        return None


_ROLE_OF_WHAT_FOLLOWS = {
    "style of": Role.STYLE,
    "model": Role.STYLE,
    "other event follows": Role.OTHER,
    "other event": Role.OTHER,
    "lesser event": Role.LESSER,
    "provenance": Role.PROVENANCE,
}


def _assign(mentions: list[Mention], role: Role) -> None:
    for mention in mentions:
        mention.role = role


def _eras(name: Token) -> tuple[Sense, ...]:
    return tuple(sense for sense in name.senses if sense.period.counts_years)


def _qualify(term: Term, token: Token) -> None:
    if token.kind == "part":
        begin, end = token.value.split()
        term.parts.append((Fraction(begin), Fraction(end)))
    elif token.kind == "calendar":
        term.calendar = token.value
    elif token.kind == "century first":
        term.unit, term.calendar = "century", token.value
    else:
        term.about = True
