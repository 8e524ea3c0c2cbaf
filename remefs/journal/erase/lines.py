"""Take a phrase, and whatever cites erased evidence, out of the lines of one file. Pure."""

import json
import posixpath
import re
from collections.abc import Callable

from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.numbering import renumbered
from remefs.layout import LIGHT, parent
from remefs.notes.anchors import line_range
from remefs.notes.claims import holds_claims, parse_claim
from remefs.notes.documents.picture_texts import key_of
from remefs.notes.links import Link, find_links
from remefs.patterns import regex
from remefs.transcripts.chats import parsed
from remefs.transcripts.pictures import may_hold_pictures, pictures_in

_LINK = regex(r"\[\[[^\[\]]+\]\]|\[[^\[\]]*\]\((?:<[^<>]+>|[^\s()]+)\)")
_RELATION = regex(rf"\s\([^():]{{1,40}}:: ({_LINK.pattern})\)")
_LISTED = regex(rf"\s*- (?:[^:\[\]]{{1,40}}:: )?({_LINK.pattern})( name: .*+)?\s*+")
_STRING = regex(r'(?<!\\)"(?:[^"\\]|\\.)*+"')
_STRING_OR_NUMBER = regex(rf"{_STRING.pattern}|(-?\d[\d.eE+-]*+)")
_SUMMARY = regex(r"(description|keywords|tags|seal):")
_SOURCE = regex(r'source_(?:conversation|resource): "\[\[(.+)\]\]"')
_SOURCE_LINES = regex(r'source_lines: "(\d{1,12})-(\d{1,12})"')
_SUCCESSOR = regex(r" next=(c[0-9a-f]{8})(?=[ %])")
_WIDEST_CITE = 10_000
ERASED = "[erased]"


def is_derived(path: str) -> bool:
    """Whether its list items are statements or claims, which stand and fall with their evidence."""
    return holds_claims(path) or LIGHT.is_daily(path)


def _without_summary(line: str | None) -> str | None:
    """An empty list of tags stays, so that the dream can add to it again."""
    found = _SUMMARY.match(line or "")
    return line if not found else "tags: []" if line and line.startswith("tags: [") else None


def header_end(lines: list[str]) -> int:
    return next((n for n, line in enumerate(lines) if n and line.strip() == "---"), 0) if lines[0] == "---" else 0


def is_generated(lines: list[str]) -> bool:
    return any(line.startswith("writer:") for line in lines[: header_end(lines)])


def in_strings(line: str, change: Callable[[str], str]) -> str:
    """A line of JSON with each of its strings changed."""

    def one(match: re.Match[str]) -> str:
        try:
            old = json.loads(match[0], strict=False)
        except ValueError:
            return match[0]
        return match[0] if (new := change(old)) == old else json.dumps(new)

    return _STRING.sub(one, line)


class LineScrubber:
    def __init__(self, erasure: Erasure, path: str) -> None:
        self._erasure = erasure
        self._path = path
        self._derived = is_derived(path)
        self._unlinked: dict[tuple[str, bool], str | None] = {}
        self.linked: set[str] = set()
        """Every path that a link in the lines so far may name."""

    def scrub(self, lines: list[str]) -> list[str | None]:
        """What each line becomes; None if it goes."""
        end = header_end(lines)
        linked = [self._unlink(line, in_header=n < end) for n, line in enumerate(lines)]
        result = list(linked)
        for n in self._erasure.lines_holding([line or "" for line in linked]):
            result[n] = self._without_phrase(linked[n] or "", in_header=n < end)
        if self._erasure.has("pictured", ""):
            result = [None if line and self._shows_phrase(line) else line for line in result]
        if self._derived and None in result[end:]:
            _drop_emptied_headings(lines, result, end)
            if is_generated(lines):  # They sum up statements that are gone.
                result[:end] = [_without_summary(line) for line in result[:end]]
        if self._derived:
            self._mend_source(lines, result, end)
            result = [line and _SUCCESSOR.sub(self._unless_erased, line) for line in result]
        _drop_orphaned_values(lines, result, end)
        return result

    def cites_erased(self, text: str) -> bool:
        return any(map(self._is_dead, _LINK.findall(text)))

    def following(self, line: str) -> str:
        """With its links into a cut document at their lines' new numbers."""
        return _LINK.sub(self._follow, line)

    def _follow(self, match: re.Match[str]) -> str:
        link = _link(match[0])
        if not (link and (span := line_range(link.anchor))):
            return match[0]
        numbers = next(filter(None, map(self._erasure.numbering_of, self._targets(link))), ())
        if not (now := renumbered(numbers, *span)):
            return ERASED
        anchor = f"L{now[0]}" if now[0] == now[1] else f"L{now[0]}-L{now[1]}"
        start, rest = match[0][: link.span[1]], match[0][link.span[1] :]
        return match[0] if now == span else start + rest.replace(link.anchor, anchor, 1)

    def _shows_phrase(self, line: str) -> bool:
        pictures = pictures_in(parsed(line.lstrip("\ufeff"))) if may_hold_pictures(line) else ()
        return any(self._erasure.has("picture", key_of(picture)) for picture in pictures)

    def _mend_source(self, lines: list[str], result: list[str | None], end: int) -> None:
        """A card's header has the lines that it was made from, and a hash of their turns."""
        source = next(filter(None, map(_SOURCE.fullmatch, lines[:end])), None)
        span = next(filter(None, map(_SOURCE_LINES.fullmatch, lines[:end])), None)
        if source and span and self._is_dead(f"[[{source[1]}#L{span[1]}-L{span[2]}]]"):
            result[:end] = [None if line and line.startswith("source_hash:") else line for line in result[:end]]
        if source and span and (numbers := self._erasure.numbering_of(source[1])):
            now = 'source_lines: "{}-{}"'.format(*renumbered(numbers, int(span[1]), int(span[2])) or (0, 0))
            result[:end] = [now if line == span[0] else line for line in result[:end]]

    def _unless_erased(self, match: re.Match[str]) -> str:
        """A claim's id is a hash of its words."""
        return "" if self._erasure.has("key", match[1]) else match[0]

    def _without_phrase(self, line: str, *, in_header: bool) -> str | None:
        if self._path.lower().endswith(".json"):  # A whole export may be one line, and must stay JSON.
            rest = in_strings(line, lambda text: "" if self._erasure.holds(text) else text)
            rest = _STRING_OR_NUMBER.sub(lambda it: "null" if it[1] and self._erasure.holds(it[1]) else it[0], rest)
        elif self._derived and not in_header and (listed := _LISTED.fullmatch(line)) and listed[2]:
            rest = line[: listed.end(1)]
        else:
            return None
        return None if rest == line or self._erasure.holds(rest) else rest

    def _unlink(self, line: str, *, in_header: bool) -> str | None:
        if "](" not in line and "[[" not in line:
            return line
        if (line, in_header) not in self._unlinked:  # A note's versions have most of their lines in common.
            self._unlinked[line, in_header] = self._without_dead_links(line, in_header=in_header)
        return self._unlinked[line, in_header]

    def _without_dead_links(self, line: str, *, in_header: bool) -> str | None:
        if self._derived and not in_header:
            if listed := _LISTED.fullmatch(line):
                if self._is_dead(listed[1]):
                    return None
                if any(self._erasure.has("cut", path) for path in self._targets(_link(listed[1]))):
                    line = line[: listed.end(1)]
            elif (claim := parse_claim(line)) and any(dead := [self._is_dead(cite.link) for cite in claim.evidence]):
                if all(dead):
                    return None
                for cite in (cite for cite, gone in zip(claim.evidence, dead, strict=True) if gone):
                    line = "".join(line.rsplit(f" {cite.link}", 1))
                keys = ",".join(cite.key for cite, gone in zip(claim.evidence, dead, strict=True) if not gone)
                line = re.sub(r"(?<= keys=)[\w,]+", keys, line)
            line = _RELATION.sub(lambda match: "" if self._is_dead(match[1]) else match[0], line)
        if self._path.lower().endswith(".md"):  # What was said in a transcript stays as it was said.
            line = self.following(line)
        return _LINK.sub(self._mend, line)

    def _mend(self, match: re.Match[str]) -> str:
        if not (link := _link(match[0])):
            return match[0]
        if any(map(self._erasure.takes, self._targets(link))):
            return ERASED
        if link.anchor.startswith("^") and self._erasure.has("key", link.anchor[1:]):
            return ERASED
        # A bare name is read as a word of its sentence, and so is not mended but goes with the line.
        if ("/" in link.target or link.markdown) and (target := self._erasure.renamed(link.target)) != link.target:
            target = target.replace(" ", "%20") if link.markdown else target
            return match[0][: link.span[0]] + target + match[0][link.span[1] :]
        return match[0]

    def _is_dead(self, written: str) -> bool:
        if not (link := _link(written)):
            return False
        erasure, span = self._erasure, line_range(link.anchor)
        places = range(span[0], min(span[1], span[0] + _WIDEST_CITE) + 1) if span else [link.anchor]
        return any(
            erasure.takes(path) or (erasure.has("cut", path) and any(erasure.has("at", path, at) for at in places))
            for path in self._targets(link)
        )

    def _targets(self, link: Link | None) -> list[str]:
        if not link or not link.target:
            return []
        near = posixpath.normpath(posixpath.join(parent(self._path), link.target))
        paths = [path.lstrip("/") + ending for path in {link.target, near} for ending in ("", ".md")]
        self.linked.update(paths)
        return paths


def _link(written: str) -> Link | None:
    return next(find_links(written, 0), None)


def _drop_emptied_headings(lines: list[str], result: list[str | None], first: int) -> None:
    starts = [n for n in range(first, len(lines)) if lines[n].startswith("## ")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if None in (body := result[start + 1 : end]) and not any(line and line.strip() for line in body):
            result[start] = None


def _drop_orphaned_values(lines: list[str], result: list[str | None], end: int) -> None:
    """In YAML, what is listed under a key that has gone would break the rest."""
    orphaned = False
    for n in range(1, end):
        if not lines[n].startswith((" ", "\t", "-")):
            orphaned = result[n] is None
        elif orphaned:
            result[n] = None
