"""The virtual paths of a mount: the root's, and those in each space's folder. Paths are the vault's."""

import functools
from collections.abc import Callable, Sequence

from remefs.config.settings import Settings
from remefs.layout import ABOVE, SPACES
from remefs.spaces import ROOT, Space
from remefs.vault.help_copy import HELP
from remefs.views.nodes import Call, Directory, Node
from remefs.views.tree import ROOTS, Tree

_IN_A_SPACE = (HELP, "search", "view", ABOVE)


class Forest:
    def __init__(self, call_in: Callable[[Space], Call], settings: Settings, top: Space, *, spaces_on: bool) -> None:
        """`top` is the space that is mounted."""
        self._tree = functools.lru_cache(maxsize=256)(lambda space: Tree(call_in(space), settings))
        self._top = top
        self._spaces_on = spaces_on

    def may_be_virtual(self, path: str) -> bool:
        """Also for a real folder that lists virtual names."""
        space, rest = self._split(path)
        return not rest or rest.partition("/")[0] in (_IN_A_SPACE if space else ROOTS)

    def quotes_notes(self, path: str) -> bool:
        return self._split(path)[1].startswith(("search", "view", ABOVE))

    def find(self, path: str) -> Node | None:
        space, rest = self._split(path)
        return self._tree(space).find(rest) if rest and self.may_be_virtual(path) else None

    def listed(self, path: str) -> Sequence[str]:
        """A space below the top lists only its help, or `grep -r` would meet the views of thousands."""
        space, rest = self._split(path)
        if not rest:
            return ROOTS if not space else _IN_A_SPACE if space == self._top else [HELP]
        return node.names() if isinstance(node := self.find(path), Directory) else ()

    def _split(self, path: str) -> tuple[Space, str]:
        if not (self._spaces_on and path.startswith(SPACES)) or not (space := Space.of(f"{path}/")):
            return ROOT, path
        return space, path[len(space.folder) + 1 :]
