"""Versions from before an erase of format 1. Its order named words by hashes, and is not kept.

What it took shows in the difference between such a version and the same one from a replica that had applied it.
"""

import difflib
from collections.abc import Mapping

from remefs.journal.contents import ContentMissing, Contents
from remefs.journal.erase.keys import WordHashes
from remefs.journal.erase.order import NOTHING, Copy, Cut, EraseOrder, Orders, moved
from remefs.journal.erase.rewrite import after_cuts
from remefs.journal.erase.spans import between
from remefs.journal.erase.spread import Spread
from remefs.journal.erase.text import WHOLE, LineLoss, RawLine, readable_lines, spans_of
from remefs.journal.versions import Version, is_unknown


def catch_up(
    contents: Contents, stale: Mapping[str, Copy], erased: Mapping[str, Copy], hashes: WordHashes
) -> dict[str, Copy]:
    """`stale`, with each that differs from its namesake in `erased` replaced, and the others cut to match."""
    order = EraseOrder(
        cuts={n: _difference(contents, stale[n].version, erased[n].version) for n in stale if n in erased}
    )
    fresh = {name: Copy(copy.version, frozenset()) for name, copy in stale.items()}
    spread = Spread(contents, Orders([order]), order, fresh)
    spread.follow_descent()
    spread.follow_links(hashes)
    theirs = EraseOrder(cuts=spread.found, legacy=True)
    left = after_cuts(contents, Orders([theirs]), (fresh[name] for name in spread.found), spread.unread)
    return {
        name: erased[name] if order.cuts.get(name, NOTHING) != NOTHING else Copy(left.get(name, old), applied)
        for name, (old, applied) in stale.items()
    }


def _difference(contents: Contents, old: Version, new: Version) -> Cut:
    if old.digest == new.digest or is_unknown(new.digest):
        return moved(old.path, new.path, ())
    try:
        was, now = (readable_lines(old.path, contents.read(v.digest)) if v.digest else None for v in (old, new))
    except ContentMissing:
        was = now = None
    return moved(old.path, new.path, spans_of(old.path, was, _losses(was, now)) if was and now else None)


def _losses(was: list[RawLine], now: list[RawLine]) -> dict[int, LineLoss]:
    losses: dict[int, LineLoss] = {}
    codes = difflib.SequenceMatcher(None, [line.body for line in was], [line.body for line in now]).get_opcodes()
    for kind, a, b, c, d in codes:
        for n in range(a, b) if kind != "equal" else ():
            left = now[c + n - a].body if b - a == d - c else b""
            if left != was[n].body or b - a != d - c:
                losses[n] = between(was[n].body, left) if left else WHOLE
    return losses
