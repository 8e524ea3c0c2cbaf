"""What an agent should know of the user before it answers, within a budget."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import zip_longest
from typing import NamedTuple

from remefs.errors import Unreadable
from remefs.layout import DIGEST, PERSONAL, is_dot_folder, is_indexed, is_under
from remefs.notes.claims import ACTIVE, HABIT, MEMORY, PINNED, Claim, claims_in, link_to_claim
from remefs.notes.encoding import decode, one_line
from remefs.notes.header import read_header
from remefs.notes.passages import prose_lines
from remefs.notes.statements import link_to
from remefs.search.reply import BYTES_A_TOKEN
from remefs.vault.access import Access
from remefs.vault.folder import Folder, lasting_signature

_LARGEST_NOTE, _MOST_FACTS = 4 << 20, 8
_TITLE, _EMPTY = "# Profile\n", "\nNothing is known yet.\n"
_STYLE, _STATED, _INFERRED, _FACTS = _PARTS = ("How to explain things", "Preferences", "Inferred, not stated", "Facts")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_NO_CLAIMS = ("sources", "related", "来源", "相关")
_LIKING = re.compile(
    r"\b(?:prefer\w*|(?:dis)?likes?|loves?|hates?|enjoys?|favou?rite|always|never|avoids?|wants?)\b"
    r"|^(?:please|keep|use|don't|do not|explain|answer|reply|be)\b|喜欢|讨厌|偏好|最爱|不爱|不要|希望|^请",
    re.IGNORECASE,
)
_EXPLAINING = re.compile(
    r"\b(?:expla(?:in|nation)\w*|answers?|repl(?:y|ies)|responses?|examples?|analog(?:y|ies)|step.by.step|bullets?"
    r"|concise|terse|verbose|wordy|jargon|diagrams?|summar(?:y|ies))\b|解释|讲解|回答|回复|举例|例子|简洁|简短|啰嗦|术语",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    claim: Claim
    link: str


def render_profile(entries: Iterable[Entry], budget: int, mask: Callable[[str], str] = str) -> str:
    """`budget` is in tokens. The parts take turns, so that none crowds out the others, and no claim is cut."""
    ranked: dict[str, list[Entry]] = {part: [] for part in _PARTS}
    said = set()
    for entry in sorted(entries, key=_rank):
        if (part := _part(entry.claim)) and entry.claim.text.casefold() not in said:
            said.add(entry.claim.text.casefold())
            ranked[part].append(entry)
    del ranked[_FACTS][_MOST_FACTS:]
    room, shown = budget * BYTES_A_TOKEN - len(_TITLE), dict.fromkeys(_PARTS, "")
    for turn in zip_longest(*ranked.values()):
        for part, next_one in zip(_PARTS, turn, strict=True):
            if next_one and len(next_one.claim.text) < room:
                mark = " (inferred)" if _is_inferred(next_one.claim) else ""
                line = one_line(mask(f"- {next_one.claim.text}{mark} {next_one.link}"))
                more = ("" if shown[part] else f"\n## {part}\n\n") + line + "\n"
                if (size := len(more.encode())) <= room:
                    shown[part] += more
                    room -= size
    return _TITLE + ("".join(shown.values()) or ("\nNothing fits in profile_budget.\n" if said else _EMPTY))


def personal_claims(path: str, text: str) -> Iterator[Entry]:
    lines = text.split("\n")
    header = read_header(lines)
    if any(status.lower() in ("superseded", "expired") for status in header.values("status")):
        return
    claims, headings = dict(claims_in(lines, header.lines)), dict[int, str]()
    for number, line, prose in prose_lines(lines, header.lines):
        if prose and (heading := _HEADING.match(line)):
            level = len(heading[1])
            headings = {n: title for n, title in headings.items() if n < level} | {level: heading[2].strip().lower()}
        elif (claim := claims.get(number)) and not any(title in _NO_CLAIMS for title in headings.values()):
            personal = any(title.startswith(("personal", "个人")) for title in headings.values())
            if personal or path != MEMORY:
                yield Entry(claim, link_to_claim(path, claim) if claim.id else link_to(path, f"L{number}"))


class Profile:
    """Needs no index and no owner of the vault. A note is read again only when it has changed."""

    def __init__(self, folder: Folder, access: Access, *, light: bool) -> None:
        self._folder = folder
        self._access = access
        self._light = light
        self._known: dict[str, tuple[str, list[Entry]]] = {}

    def text(self, budget: int, mask: Callable[[str], str] = str) -> str:
        def leads_there(folder: str) -> bool:
            return folder == DIGEST or (is_under(folder.lower(), PERSONAL) and not is_dot_folder(folder))

        notes = list(self._folder.walk(DIGEST, leads_there))
        notes = [note for note in notes if is_under(note[0].lower(), PERSONAL) and note[0].lower().endswith(".md")]
        if self._light and (memory := self._folder.find(MEMORY)):
            notes.append((MEMORY, memory))
        known = {}
        for path, status in notes:
            if self._access.shows(path) and is_indexed(path) and status.st_size <= _LARGEST_NOTE:
                seen, old = lasting_signature(status), self._known.get(path)
                known[path] = old if old and seen and old[0] == seen else (seen, self._read(path))
        self._known = known
        return render_profile((entry for path in sorted(known) for entry in known[path][1]), budget, mask)

    def _read(self, path: str) -> list[Entry]:
        try:
            return list(personal_claims(path, decode(self._folder.read(path))))
        except (OSError, Unreadable):
            return []


def _is_inferred(claim: Claim) -> bool:
    return claim.kind in ("implied-preference", HABIT)


def _part(claim: Claim) -> str | None:
    if claim.status != ACTIVE or not claim.trusted or claim.box or claim.kind in ("event", "open-item"):
        return None
    # People seldom tag what they write.
    if claim.kind == "preference" or _is_inferred(claim) or (claim.protected and _LIKING.search(claim.text)):
        return _STYLE if _EXPLAINING.search(claim.text) else _INFERRED if _is_inferred(claim) else _STATED
    return _FACTS


def _rank(entry: Entry) -> tuple[bool, bool, bool, int, int]:
    claim = entry.claim
    newness = (claim.seen or date.min).toordinal()
    return PINNED not in claim.tags, not claim.protected, _is_inferred(claim), -min(3, len(claim.evidence)), -newness
