"""What a vault has learned about searching it. `remefs.learn` makes a policy, and an empty one is the defaults."""

from dataclasses import dataclass, field, replace

from remefs.search.query import Query


@dataclass(frozen=True)
class Policy:
    folders: dict[str, float] = field(default_factory=dict)
    """Added to the score of each passage in them."""
    jargon: dict[str, list[str]] = field(default_factory=dict)
    """For a question's term, the terms that the vault has for it."""
    favoured: list[str] = field(default_factory=list)
    """Folders that get candidates of their own."""

    def apply(self, query: Query) -> Query:
        """The one way in which a policy reaches a search: it adds to the query, before anything is looked up."""
        return replace(query, synonyms=self.jargon, favoured=tuple(self.favoured), folder_bonus=self.folders)
