"""What the undo of a dream leaves in place, so that a person's later edits keep their meaning."""

import codecs
from collections import defaultdict

from remefs.journal.checkout import Checkout
from remefs.journal.versions import Content, Version, content_of
from remefs.layout import FULL, LEDGER, split_base
from remefs.notes.claims import DREAM, holds_claims, parse_claim
from remefs.notes.header import Header, read_header


def respect_hand_edits(checkout: Checkout, undone: list[Version], wanted: dict[str, Content]) -> None:
    """Amend `wanted`, which is what the undo would leave at each path.

    A note that outlives the undo keeps its frontmatter. A claim that has been corrected or deleted keeps its entries
    in the ledger, so that it is not dreamt again.
    """
    spaces = defaultdict[str, dict[Version, str]](dict)
    for version in (version for version in undone if version.digest):
        base, path = split_base(version.path)
        spaces[base][version] = path
    for versions in spaces.values():
        _respect(checkout, versions, wanted)


def _respect(checkout: Checkout, undone: dict[Version, str], wanted: dict[str, Content]) -> None:
    """For the versions of one space, each with its path there."""
    taken_over: set[str] = set()
    for version in (v for v, path in undone.items() if holds_claims(path) or FULL.is_daily(path)):
        now, rest = checkout.current(version.path), wanted[version.path]
        if now.digest != version.digest:
            data = checkout.read(now)
            taken_over |= _of_the_dream(checkout.read(content_of(version))) - _of_the_dream(data)
            if rest.digest:
                wanted[version.path] = checkout.revised(rest, _with_frontmatter(checkout.read(rest), data))
    for version in (v for v, path in undone.items() if path == LEDGER and taken_over):
        old, lines = checkout.read(wanted[version.path]).splitlines(), checkout.read(content_of(version)).splitlines()
        names, known = {name.encode() for name in taken_over}, set(old)
        if staying := [line for line in lines if line not in known and names.intersection(line.split()[1:2])]:
            data = b"".join(line + b"\n" for line in (*(old or lines[:1]), *staying))
            wanted[version.path] = checkout.revised(content_of(version), data)


def _with_frontmatter(rest: bytes, now: bytes) -> bytes:
    whole, left = now.splitlines(keepends=True), rest.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    header, own = _header(whole), _header(left)
    if not header.values("writer") or own.values("writer"):
        return rest
    return b"".join(whole[: header.lines] + left[own.lines :])


def _header(lines: list[bytes]) -> Header:
    return read_header([line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in lines])


def _of_the_dream(note: bytes) -> set[str]:
    claims = map(parse_claim, note.decode(errors="replace").split("\n"))
    return {claim.id for claim in claims if claim and claim.owner == DREAM}
