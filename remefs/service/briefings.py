"""The profile and the briefer, for each view of the vault."""

from collections.abc import Iterable

from remefs.memory.context.briefing import Briefer, Search
from remefs.memory.profile import Profile
from remefs.notes.claims import link_to_claim
from remefs.notes.masks import Mask
from remefs.recall.reply import Reply
from remefs.service.finder import Finder
from remefs.service.learning.experience import Experience
from remefs.vault.curtain import Curtain
from remefs.vault.folder import Folder

_PROFILES_KEPT = 32
_OPEN = "status = 'active' AND kind = 'open-item' AND NOT instr(written, '[x] ') ORDER BY seen DESC LIMIT 30"


class Briefings:
    def __init__(self, folder: Folder, finder: Finder, experience: Experience, mask: Mask, *, light: bool) -> None:
        self._folder = folder
        self._finder = finder
        self._experience = experience
        self._mask = mask.with_keys()
        self._light = light
        self._profiles: dict[Curtain, Profile] = {}

    def profile(self, curtain: Curtain, budget: int) -> str:
        if len(self._profiles) > _PROFILES_KEPT:
            self._profiles.clear()
        profile = self._profiles.setdefault(curtain, Profile(self._folder, curtain, light=self._light))
        return profile.text(budget, self._mask)

    def briefer(self, curtain: Curtain, search: Search) -> Briefer:
        def profile(budget: int) -> str:
            return text if "\n- " in (text := self.profile(curtain, budget)) else ""

        def open_items() -> list[str]:
            return [
                self._mask(f"{claim.text} {link_to_claim(path, claim)}")
                for path, _, claim in self._finder.read(lambda store: store.catalog.claims.select(_OPEN))
                if claim.trusted and not claim.box.strip() and curtain.shows(path)
            ]

        def unasked(text: str, options: Iterable[tuple[str, str]]) -> Reply:
            with self._experience.unasked():
                return search(text, list(options))

        return Briefer(unasked, profile, open_items)
