"""The profile and the briefer, for each view of the vault."""

import copy
import functools
import itertools
import os

from remefs.context.beliefs import Beliefs
from remefs.context.briefing import Briefer, Search
from remefs.context.profile import ProfileEntry, health_lines, profile_parts, read_entries, render_profile
from remefs.errors import Unreadable
from remefs.layout import (
    ABOVE,
    DIGEST,
    MEMORY,
    PERSONAL,
    Layout,
    is_dot_folder,
    is_in,
    is_indexed,
    is_under,
    split_base,
)
from remefs.nlp.language import Language
from remefs.notes.claims import link_to_claim
from remefs.notes.encoding import decode
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.vault.access import Access
from remefs.vault.folder import Folder, lasting_signature

_LARGEST_NOTE = 4 << 20
_OPEN_ITEMS = 30


class Briefings:
    """Makes the profile and the briefer for what a caller may see."""

    def __init__(self, folder: Folder, engine: SearchEngine, mask: Mask, language: Language, layout: Layout) -> None:
        self._folder = folder
        self._engine = engine
        self._mask = mask.with_keys()
        self._language = language
        self._layout = layout
        self._known: dict[str, tuple[str, list[ProfileEntry]]] = {}
        self._health: tuple[list[ProfileEntry], list[tuple[str, str]]] = [], []
        self.beliefs = Beliefs(folder, mask)

    def of(self, folder: Folder, engine: SearchEngine) -> "Briefings":
        """The same for a narrower view."""
        twin = copy.copy(self)
        twin._folder, twin._engine, twin._known, twin._health = folder, engine, {}, ([], [])
        twin.beliefs = self.beliefs.of(folder)
        return twin

    def profile(self, access: Access, budget: int) -> str:
        """The user's claims as a page."""
        return render_profile(self._entries(access), budget, self._mask)

    def profile_parts(self, access: Access, budget: int) -> dict[str, list[ProfileEntry]]:
        """The claims of that page, by its headings."""
        return profile_parts(self._entries(access), budget, self._mask)

    def briefer(self, access: Access, search: Search) -> Briefer:
        entries = functools.cache(lambda: self._entries(access))

        def profile(budget: int) -> str:
            return text if "\n- " in (text := render_profile(entries(), budget, self._mask, health=False)) else ""

        def open_items() -> list[str]:
            shown = (
                self._mask(f"{claim.text} {link_to_claim(path, claim)}")
                for path, _, claim in self._engine.read(lambda store: store.catalog.claims.open_items())
                if claim.trusted and not claim.box.strip() and access.shows(path) and not is_in(path, ABOVE)
            )
            return list(itertools.islice(shown, _OPEN_ITEMS))

        return Briefer(search, profile, open_items, lambda: self._health_lines(entries()))

    def _health_lines(self, entries: list[ProfileEntry]) -> list[tuple[str, str]]:
        """Every prompt needs them, and they come of ranking all the personal claims."""
        if (last := self._health)[0] != entries:
            last = self._health = entries, health_lines(entries, self._mask)
        return last[1]

    def _entries(self, access: Access) -> list[ProfileEntry]:
        """It needs no index, and a note is read again only when it has changed."""
        notes = self._personal_notes("", self._layout.claims_note)
        if access.space:  # Only a project's folder has these.
            notes |= self._personal_notes(f"{ABOVE}/", MEMORY)
        known, entries = {path: old for path, old in self._known.items() if path in notes}, []
        for path, status in sorted(notes.items()):
            if access.shows(path) and is_indexed(path) and status.st_size <= _LARGEST_NOTE:
                seen = lasting_signature(status)
                if not seen or path not in known or known[path][0] != seen:
                    known[path] = seen, self._read(path)
                entries += known[path][1]
        self._known = known
        return entries

    def _personal_notes(self, base: str, single: str | None) -> dict[str, os.stat_result]:
        notes = {
            path: status
            for path, status in self._folder.walk(base + DIGEST, _leads_to_personal)
            if is_under(name := path.removeprefix(base).lower(), PERSONAL) and name.endswith(".md")
        }
        if single and (found := self._folder.find(base + single)):
            notes[base + single] = found
        return notes

    def _read(self, path: str) -> list[ProfileEntry]:
        try:
            text = decode(self._folder.read(path))
        except (OSError, Unreadable):
            return []
        return read_entries(path, text, self._language)


def _leads_to_personal(folder: str) -> bool:
    folder = split_base(folder)[1]
    return folder == DIGEST or (is_under(folder.lower(), PERSONAL) and not is_dot_folder(folder))
