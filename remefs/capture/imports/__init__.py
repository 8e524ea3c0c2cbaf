"""Old chats and documents as files for a vault. An export that holds many conversations gives a file for each."""

from remefs.capture.imports.copies import ImportedFile, masked_chat
from remefs.capture.imports.files import find_in

__all__ = ["ImportedFile", "find_in", "masked_chat"]
