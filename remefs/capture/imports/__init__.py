"""Old chats, documents and memories for a vault. An export that holds many conversations gives a file for each."""

from remefs.capture.imports.copies import ImportedFile, masked_chat
from remefs.capture.imports.memories import Memories, OwnedFile, Owner
from remefs.capture.imports.sources import find_in

__all__ = ["ImportedFile", "Memories", "OwnedFile", "Owner", "find_in", "masked_chat"]
