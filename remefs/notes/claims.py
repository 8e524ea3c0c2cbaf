"""A claim as it stands in a lasting note: one list item that a person can read and edit.

    - Ana lives in Graz. #fact (since 2024-03-10) [[session/a.jsonl#L12]] %%owner=dream ...%% ^c4f1a2b3

What only the dream needs is in a comment, which Obsidian hides. It holds a seal of the visible words, so an edit
makes the claim a person's. Any other list item in a lasting note is a person's claim too.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from remefs.layout import DIGEST, MEMORY, OVERFLOW, is_in, split_base
from remefs.notes.dates import parse_date
from remefs.notes.header import Header
from remefs.notes.links import Link, find_links
from remefs.notes.passages import prose_lines
from remefs.notes.statements import KINDS, link_to
from remefs.patterns import regex

ACTIVE, SUPERSEDED, EXPIRED = "active", "superseded", "expired"
DREAM, PERSON = "dream", "person"
HABIT, PINNED = "habit", "pinned"
ENDED = "ended"
"""The tag of a claim that only says that something is over."""
FORGOTTEN = "forgotten"
"""The tag of a struck claim that a person asked to have forgotten."""
HEALTH, IDENTITY, RULE = ESSENTIALS = ("health", "identity", "rule")
"""Tags of what an agent should always know, most important first."""
LASTING = (DIGEST, MEMORY.casefold(), OVERFLOW.casefold())
"""Where claims are kept, as the folders of a search."""
CLAIM_ID = regex(r"(?<= \^)c[0-9a-f]{8}\b")

_LONGEST_LINE, _LONGEST_PART = 20_000, 2200
_ITEM = regex(r"([ \t]*(?:[-*+]|\d{1,9}[.)])[ \t\xa0\u3000]+)(?:\[(.)\][ \xa0])?")
_ID = regex(r"\s\^([A-Za-z0-9-]{1,40})$")
_LINK = r"\[\[[^\[\]]+\]\]|\[source\]\(<[^<>]+>\)"
_DAY = r"\d[\d./年月-]{6,9}日?"
_PART = regex(
    rf"(?:\s(?P<link>{_LINK})|\s#(?P<tag>[\w/-]+)|\s\((?P<relation>[^():]{{1,40}}):: (?P<to>{_LINK})\)"
    rf"|\s\((?P<dates>since {_DAY}(?:, expired {_DAY})?|{_DAY} to {_DAY}|(?:until|expired) {_DAY})\))$",
    re.IGNORECASE,
)
_COMMENT = regex(r"\s?%%(owner=[^%]*)%%")
_HEADING = regex(r" {0,3}(#{1,6})[ \t]+(.*)")
_NO_CLAIMS = ("sources", "related", "来源", "相关")
_STRUCK = regex(r"~~(.+)~~[.。]?")
_ENDS_A_SENTENCE = regex(r"[.!?。！？~)\]]$|#[\w/-]+$")


@dataclass(frozen=True, slots=True)
class Cite:
    """A claim's link to its evidence."""

    link: str
    """As it is written."""
    key: str = ""
    """A hash of the cited words, the same in every copy of them."""

    @property
    def target(self) -> Link | None:
        return _first_link(self.link)


@functools.lru_cache(2048)
def _first_link(text: str) -> Link | None:
    return next(find_links(text, 0), None)


@dataclass(frozen=True, slots=True)
class Claim:
    """A lasting statement: one list item of a note."""

    id: str
    """Its block id; a person's claim may have none."""
    text: str
    kind: str = "fact"
    tags: tuple[str, ...] = ()
    evidence: tuple[Cite, ...] = ()
    relations: tuple[tuple[str, str], ...] = ()
    """Typed links: each a type and a link as it is written."""
    status: str = ACTIVE
    since: date | None = None
    until: date | None = None
    """The first day on which it no longer held."""
    seen: date | None = None
    """When it was last said."""
    minute: int = 0
    """Of that day."""
    made: date | None = None
    confidence: float = 1.0
    owner: str = PERSON
    successor: str = ""
    """The id of the claim that superseded it."""
    challenger: str = ""
    """The id of a later claim that may have replaced it. The dream was unsure, so both are active."""
    echo: bool = False
    """It only repeats its one piece of evidence, and has corrected nothing."""
    trusted: bool = True
    """False if its words are a document's or a tool's, and no person has accepted them."""
    box: str = ""
    """What is in its checkbox, if it has one."""
    marker: str = "- "

    @property
    def protected(self) -> bool:
        """Whether a change to it needs a person's consent."""
        return self.owner == PERSON or PINNED in self.tags

    def held_on(self, day: date) -> bool:
        ended = self.until <= day if self.until else self.status != ACTIVE
        return (self.since or date.min) <= day and not ended


def holds_claims(path: str) -> bool:
    return path in (MEMORY, OVERFLOW) or (is_in(path, DIGEST) and path.lower().endswith(".md"))


def has_claims(path: str) -> bool:
    """Like `holds_claims`, for a path that may lead into a space."""
    return holds_claims(split_base(path)[1])


def claims_in(lines: list[str], first: int = 0) -> Iterator[tuple[int, Claim]]:
    """Each with its line's number. `first` is the index of the line after the frontmatter."""
    for number, line, prose in prose_lines(lines, first):
        if prose and (claim := parse_claim(line)):
            yield number, claim


def parse_claim(line: str) -> Claim | None:
    """None for a line that is no list item, or holds only links."""
    item = _ITEM.match(line) if len(line) <= _LONGEST_LINE else None
    if not item:
        return None
    rest, hidden = " " + line[item.end() :].strip(), dict[str, str]()
    if name := _ID.search(rest[-42:]):
        rest = rest[: -len(name[0])]
    if comment := _COMMENT.search(rest, max(0, rest.rfind("%%owner=") - 1)):
        hidden = dict(field.partition("=")[::2] for field in comment[1].split())
        rest = rest[: comment.start()] + rest[comment.end() :]
    text, parts = _split(rest.rstrip())
    if not text or text.endswith("::"):
        return None
    struck = _STRUCK.fullmatch(text)
    dates = next((part["dates"].lower() for part in parts if part["dates"]), "")
    days = [parse_date(day) for day in re.findall(_DAY, dates)]
    since, until = (*([None] if dates.startswith(("until", "expired")) else []), *days, None, None)[:2]
    tags = [part["tag"] for part in parts if part["tag"]]
    kind = next((tag for tag in tags if tag.lower() in (*KINDS, HABIT)), "")
    links, keys = [part["link"] for part in parts if part["link"]], hidden.get("keys", "").split(",")
    status = SUPERSEDED if struck else EXPIRED if "expired" in dates else ACTIVE
    sealed = hidden.get("seal") == _seal(item[2] or "", text, tags, dates)
    return Claim(
        id=name[1] if name else "",
        text=struck[1] if struck else text,
        kind=kind.lower() or "fact",
        tags=tuple(tag.lower() for tag in tags if tag != kind),
        evidence=tuple(map(Cite, links, keys if len(keys) == len(links) else [""] * len(links))),
        relations=tuple((part["relation"], part["to"]) for part in parts if part["relation"]),
        status=status,
        since=since,
        until=None if status == ACTIVE else until,
        seen=parse_date(hidden["seen"]) if "seen" in hidden else since,
        minute=int(_number(hidden.get("minute"), 0, 1440)),
        made=parse_date(hidden["made"]) if "made" in hidden else None,
        confidence=_number(hidden.get("confidence"), 1, 1) if sealed else 1.0,
        owner=DREAM if sealed and hidden["owner"] == DREAM else PERSON,
        successor=hidden.get("next", ""),
        challenger=hidden.get("maybe", "") if sealed else "",
        echo=sealed and "echo" in hidden,
        trusted="untrusted" not in hidden,
        box=item[2] or "",
        marker=item[1],
    )


def claims_under_headings(
    lines: list[str], first: int, parse: Callable[[str], Claim | None] = parse_claim
) -> Iterator[tuple[int, Claim, list[str]]]:
    """As `claims_in`, with the headings above each, and without the lists of sources and related notes."""
    headings: dict[int, str] = {}
    for number, line, prose in prose_lines(lines, first):
        if prose and (heading := _HEADING.match(line)):
            level = len(heading[1])
            headings = {n: title for n, title in headings.items() if n < level} | {level: heading[2].strip()}
        elif prose and not any(title.lower() in _NO_CLAIMS for title in headings.values()) and (claim := parse(line)):
            yield number, claim, list(headings.values())


def is_retired(header: Header) -> bool:
    """Whether a note says of itself that it no longer holds."""
    return any(status.lower() in (SUPERSEDED, EXPIRED) for status in header.values("status"))


def claim_line(claim: Claim) -> str:
    text = f"~~{claim.text}~~" if claim.status == SUPERSEDED else claim.text
    tags, dates = [claim.kind, *claim.tags], _dates(claim)
    hidden = {
        "owner": claim.owner,
        "confidence": f"{claim.confidence:.2g}",
        "seen": claim.seen if claim.seen != claim.since else None,
        "minute": claim.minute,
        "made": claim.made,
        "next": claim.successor,
        "maybe": claim.challenger,
        "keys": ",".join(cite.key for cite in claim.evidence),
        "seal": _seal(claim.box, text, tags, dates),
    }
    fields = [f"{key}={value}" for key, value in hidden.items() if value]
    fields += [mark for mark, applies in (("echo", claim.echo), ("untrusted", not claim.trusted)) if applies]
    parts = [
        text,
        *(f"#{tag}" for tag in tags),
        *(f"({relation}:: {link})" for relation, link in claim.relations),
        *([f"({dates})"] if dates else []),
        *(cite.link for cite in claim.evidence),
        f"%%{' '.join(fields)}%%",
        f"^{claim.id}",
    ]
    return claim.marker + (f"[{claim.box}] " if claim.box else "") + " ".join(parts)


def without_comment(text: str) -> str:
    """Claims as a reader sees them."""
    return _COMMENT.sub("", text) if "%%" in text else text


def link_to_claim(path: str, claim: Claim) -> str:
    return link_to(path, f"^{claim.id}" if claim.id else "")


def _split(rest: str) -> tuple[str, list[re.Match[str]]]:
    """The sentence, and what follows it."""
    parts: list[re.Match[str]] = []
    end = len(rest)
    while part := _PART.search(rest, max(0, end - _LONGEST_PART), end):
        # In "She moved to [[Graz]]" the link is part of the sentence.
        bare = part["link"] and "#" not in part["link"] and "/" not in part["link"]
        if bare and not _ENDS_A_SENTENCE.search(rest, max(0, part.start() - 101), part.start()):
            break
        # Before the kind there is only the sentence, whatever that ends with.
        if not part["tag"] and not part["link"] and parts and parts[-1]["tag"] in (*KINDS, HABIT):
            break
        parts.append(part)
        end = part.start()
    return rest[:end].strip(), parts[::-1]


def _dates(claim: Claim) -> str:
    if claim.status == SUPERSEDED and claim.until:
        return f"{claim.since} to {claim.until}" if claim.since else f"until {claim.until}"
    until = claim.until or "0000-00-00"  # A person wrote a day that does not exist.
    ends = [f"since {claim.since}"] if claim.since else []
    if claim.status == EXPIRED:
        ends.append(f"expired {until}")
    return ", ".join(ends)


def _number(written: str | None, default: float, most: float) -> float:
    return min(float(written), most) if written and re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", written) else default


def _seal(box: str, text: str, tags: list[str], dates: str) -> str:
    # Links are left out, since `remefs mv` and the dream mend them.
    return hashlib.sha256("\0".join((box, text, *tags, dates)).encode(errors="replace")).hexdigest()[:6]
