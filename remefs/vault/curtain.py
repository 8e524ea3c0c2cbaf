"""What a mount lets be seen."""

from dataclasses import dataclass

from remefs.vault.layout import is_private, is_under


@dataclass(frozen=True, slots=True)
class Curtain:
    only: tuple[str, ...] = ()
    """The folders that are shown; all if there are none. remefs's own state never is."""

    def shows(self, path: str) -> bool:
        return (not self.only or any(is_under(path, folder) for folder in self.only)) and not is_private(path)

    def lets_through(self, path: str) -> bool:
        """Whether `path` is shown, or is a folder on the way to what is."""
        return self.shows(path) or any(is_under(folder, path) for folder in self.only)
