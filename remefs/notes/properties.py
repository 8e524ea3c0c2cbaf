"""The lines of a note's frontmatter that tell something, as passages to search."""

from remefs.notes.header import Header
from remefs.notes.passages import MAX_PASSAGE, Passage, cut
from remefs.patterns import regex

DATE_KEYS = ("date", "created", "created_at", "date created", "date_created")
_LABELS = ("title", "name", "alias", "aliases", "description", "summary", "keywords", "tag", "tags", "memory_tags")
"""These count for every passage of the note."""
_SOURCES = ("source_conversation", "source_resource", "source_lines", "source_hash", "date_note", "session_id")
_OURS = ("writer", "seal", "kind", "related")
"""In a note that remefs wrote. In any other, `writer: Tolstoy` is a property."""
_KEY = regex(r"""["']?([^\s#"'-][^:"']*)["']?\s*:(?:\s|$)""")


def find_properties(lines: list[str], header: Header) -> list[Passage]:
    is_ours = "seal" in header.fields or header.values("writer") == ["dream"]
    skipped = {*DATE_KEYS, *_LABELS, *_SOURCES, *(_OURS if is_ours else ())}
    found: list[Passage] = []
    is_kept = True
    for number, line in enumerate(lines[: max(0, header.lines - 1)], 1):
        if key := _KEY.match(line):
            following = lines[number].startswith((" ", "\t", "- ")) or not lines[number].strip()
            is_kept = key[1].strip().lower() not in skipped and (following or bool(line[key.end() :].strip(" \"'[]")))
        if not is_kept or not line.strip(" \t-"):
            continue
        last = found[-1] if found else None
        if last and last.end_line == number - 1 and len(last.text) + len(line) < MAX_PASSAGE:
            last.text, last.end_line = f"{last.text}\n{line}", number
        else:
            found += [Passage(piece, number, number) for piece in cut(line)]
    return found
