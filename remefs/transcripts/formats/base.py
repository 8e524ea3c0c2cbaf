"""What a format of transcript must say about itself."""

from collections.abc import Iterable
from datetime import datetime, tzinfo

from remefs.notes.passages import Passage
from remefs.transcripts.messages import Message, Record

Thread = list[tuple[Record, Record]]
"""The records of one conversation, each with the object in the file that it came from."""
OF_SUBAGENT = "isSidechain"
"""Claude Code's mark on a subagent's records. Where a format says so only at the top, each record is given it."""


class Format:
    """A reader of one format. It overrides `matches` and `parse`, or `thread`, or `parse_text`."""

    speaker_key = "role"
    """A JSON file is parsed as a chat only if it has some format's key, since that parse is slow."""

    def matches(self, record: Record) -> bool:
        """Whether the record shows that its file is in this format. It need not hold a message."""
        return False

    def parse(self, record: Record, zone: tzinfo | None) -> Iterable[Message]:
        """The messages of a record that matches. If there are none, the next format that matches is asked."""
        return ()

    def thread(self, conversation: Record) -> Thread | None:
        """Take apart an object of a JSON file that holds a whole conversation. None if it is not this format's."""
        return None

    def starts_subagent(self, record: Record) -> bool:
        """Whether this first record says that the "user" of its file is another agent."""
        return False

    def used(self, record: Record) -> list[Record] | None:
        """What a copy needs of a record, as records that need no more trimming. None if it is not this format's."""
        return None

    def identity(self, record: Record) -> str:
        """Of a `used` record: the same when the agent writes it again with other fields. Empty if it never does."""
        return ""

    def folder_of_turn(self, record: Record) -> str:
        """If the record opens a turn of the user's, the agent's working folder for it. Otherwise empty."""
        return ""

    def parse_text(self, passages: list[Passage], day: datetime | None) -> list[Message]:
        """The messages of a file that is not JSON. `day` is for those with no date of their own."""
        return []
