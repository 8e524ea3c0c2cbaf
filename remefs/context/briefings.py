"""The profile and the briefer, for each view of the vault."""

from remefs.context.briefing import Briefer, Search
from remefs.context.profile import Profile
from remefs.layout import Layout
from remefs.nlp.language import Language
from remefs.notes.claims import link_to_claim
from remefs.notes.masks import Mask
from remefs.search.engine import SearchEngine
from remefs.vault.access import Access
from remefs.vault.folder import Folder

_PROFILES_KEPT = 32
_OPEN_ITEMS = 30


class Briefings:
    """Makes the profile and the briefer for what a caller may see."""

    def __init__(self, folder: Folder, engine: SearchEngine, mask: Mask, language: Language, layout: Layout) -> None:
        self._folder = folder
        self._engine = engine
        self._mask = mask.with_keys()
        self._language = language
        self._layout = layout
        self._profiles: dict[Access, Profile] = {}

    def profile(self, access: Access, budget: int) -> str:
        if len(self._profiles) > _PROFILES_KEPT:
            self._profiles.clear()
        profile = self._profiles.setdefault(access, Profile(self._folder, access, self._language, self._layout))
        return profile.text(budget, self._mask)

    def briefer(self, access: Access, search: Search) -> Briefer:
        def profile(budget: int) -> str:
            return text if "\n- " in (text := self.profile(access, budget)) else ""

        def open_items() -> list[str]:
            return [
                self._mask(f"{claim.text} {link_to_claim(path, claim)}")
                for path, _, claim in self._engine.read(lambda store: store.catalog.claims.open_items(_OPEN_ITEMS))
                if claim.trusted and not claim.box.strip() and access.shows(path)
            ]

        return Briefer(search, profile, open_items)
