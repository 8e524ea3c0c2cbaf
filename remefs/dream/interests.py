"""What is worth raising with the user today: dates coming up, open items, and topics that recur."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from remefs.errors import Unreadable
from remefs.index.claims import Placed
from remefs.layout import MEMORY, OVERFLOW, PERSONAL, Layout, is_in
from remefs.notes.claims import ACTIVE, HABIT, PINNED, Claim
from remefs.notes.note import stem
from remefs.notes.periods import find_periods
from remefs.notes.statements import KINDS
from remefs.notes.topics import FOLLOW_UP, INTEREST, Topic, is_as_written, read_topics, write_topics
from remefs.patterns import regex

_OPEN = "open-item"
_NEWEST = 300
"""Claims of each kind that are looked at, which keeps the cost apart from the vault's size."""
_WEEK, _LATELY, _SOON = 7, 14, 120
_EACH, _OFTEN = 5, 3
_YEARLY = regex(r"birthday|anniversary|生日|纪念日", re.IGNORECASE)
_PAST = regex(r"\b(?:was|were|had|went|did|met|last|every)\b|[了过每]|上个?(?:周|星期)", re.IGNORECASE)
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_WEEKDAY = regex(rf"\b({'|'.join(_WEEKDAYS)})\b|(?:周|星期|礼拜)([一二三四五六日天])", re.IGNORECASE | re.ASCII)


def plan_interests(
    today: date, newest: Callable[[str, int], list[Placed]], read: Callable[[str], str | None], layout: Layout
) -> tuple[str, str] | None:
    """The path and text of today's file, or None if it needs no writing.

    `newest` is `ClaimTable.newest`, and may add claims that do not match: of two with one id the later counts.
    """
    path = layout.interests(today)
    old = (read(path) or "").lstrip("\ufeff").replace("\r\n", "\n")
    if old.strip() and not is_as_written(old):
        return None
    raised: set[str] = set()
    for back in range(1, _WEEK + 1):
        with contextlib.suppress(Unreadable):
            earlier = read(layout.interests(today - timedelta(back))) or ""
            raised.update(topic.id for topic in read_topics(earlier))
    live, topics = _live(newest), list[Topic]()
    for candidates in (_coming_up(live, today), _still_open(live), _recurring(live, today)):
        enough = len(topics) + _EACH
        for topic in candidates:
            if len(topics) < enough and topic.id not in raised:
                raised.add(topic.id)
                topics.append(topic)
    text = write_topics(today, topics)
    # With no topics left, a file from earlier today is emptied: it would raise what has been settled.
    return (path, text) if text != old and (topics or old.strip()) else None


def _live(newest: Callable[[str, int], list[Placed]]) -> list[Placed]:
    """Newest first."""
    live = []
    for kind in (*KINDS, HABIT):
        latest = {placed.claim.id: placed for placed in newest(kind, _NEWEST)}
        found = [placed for placed in latest.values() if placed.claim.kind == kind and placed.claim.status == ACTIVE]
        live += sorted(found, key=_newness)[:_NEWEST]
    return sorted((placed for placed in live if placed.claim.trusted and not placed.claim.box.strip()), key=_newness)


def _newness(placed: Placed) -> tuple[int, str]:
    return -(placed.claim.seen or date.min).toordinal(), placed.claim.id


def _coming_up(live: list[Placed], today: date) -> Iterator[Topic]:
    soon = [
        (min(days), placed)
        for placed in live
        if placed.claim.kind in ("event", "fact", _OPEN)
        and (days := [day for day in _days(placed.claim, today) if 0 <= (day - today).days <= _WEEK])
    ]
    for day, placed in sorted(soon, key=lambda pair: pair[0]):
        yield _topic(placed.claim.text, f"Coming up on {day}.", FOLLOW_UP, [placed])


def _days(claim: Claim, today: date) -> Iterator[date]:
    """The days that a claim may look forward to."""
    said, text = claim.seen or today, claim.text
    yearly, ahead = _YEARLY.search(text), not _PAST.search(text)
    periods = find_periods(text, said)
    for period in periods:
        day, yearless = period.first, not period.relative and not re.search(r"\d{4}", text[period.start : period.end])
        if day != period.last or (period.relative and not claim.seen):
            continue
        if day > said or ahead:
            yield day
        # A day with no year is read as a past one.
        for year in (today.year, today.year + 1) if yearly or (yearless and ahead) else ():
            with contextlib.suppress(ValueError):
                if yearly or 0 <= (day.replace(year=year) - said).days <= _SOON:
                    yield day.replace(year=year)
    if claim.seen and ahead and not periods and (named := _WEEKDAY.search(text)):
        weekday = _WEEKDAYS.index(named[1].lower()) if named[1] else min(6, "一二三四五六日天".index(named[2]))
        yield said + timedelta((weekday - said.weekday()) % 7)


def _still_open(live: list[Placed]) -> Iterator[Topic]:
    for placed in live:
        if (claim := placed.claim).kind == _OPEN:
            yield _topic(claim.text, f"Open since {claim.since}." if claim.since else "Open.", FOLLOW_UP, [placed])


def _recurring(live: list[Placed], today: date) -> Iterator[Topic]:
    recent = [placed for placed in live if placed.claim.seen and (today - placed.claim.seen).days <= _LATELY]
    subjects: dict[str, list[Placed]] = defaultdict(list)
    for placed in recent:
        names = {tag for tag in placed.claim.tags if tag not in (*KINDS, HABIT, PINNED)}
        # The user is the subject of every personal note, and the light layout has one note for everything.
        if placed.path not in (MEMORY, OVERFLOW) and not is_in(placed.path, PERSONAL):
            names.add(stem(placed.path).lower())
        for name in names:
            subjects[name.replace("-", " ")].append(placed)
    covered: set[str] = set()
    for name, group in sorted(subjects.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        if len(group) >= _OFTEN and (days := len({placed.claim.seen for placed in group})) > 1:
            covered.update(placed.claim.id for placed in group)
            yield _topic(name, f"Came up on {days} days in the last two weeks.", INTEREST, group)
    for placed in recent:
        if (times := len(placed.claim.evidence)) >= _OFTEN and placed.claim.id not in covered:
            yield _topic(placed.claim.text, f"Came up {times} times, last on {placed.claim.seen}.", INTEREST, [placed])


def _topic(title: str, reason: str, kind: str, group: list[Placed]) -> Topic:
    """`group` is newest first."""
    newest = group[0].claim
    first = min((placed.claim.since for placed in group if placed.claim.since), default=None)
    days = str(first or newest.seen or ""), str(newest.seen or "")
    paths = tuple(dict.fromkeys(placed.path for placed in group))[:_EACH]
    return Topic(title[:300], reason, kind, newest.confidence, *days, newest.text[:120], paths)
