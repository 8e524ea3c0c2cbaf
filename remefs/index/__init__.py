"""Keywords, vectors and links: all derived from the files, and fed by the stream of changes."""
