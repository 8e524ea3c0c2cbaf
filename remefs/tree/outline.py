"""`view/outline/PATH`"""

from collections.abc import Iterator

from remefs.errors import Unreadable
from remefs.notes.encoding import one_line
from remefs.notes.outline import Part, outline, summary
from remefs.recall.reply import BYTES_A_TOKEN
from remefs.service.service import Service
from remefs.vault.layout import holds_memory, is_indexed, join

_MOST_LINES = 300
_NOTES_SHOWN, _DEEPEST = 60, 2
_GLANCE = 16 * 1024


def note_outline(service: Service, path: str) -> str:
    try:
        note = service.read_note(path)
    except Unreadable as error:
        return f"{one_line(path)} has no outline: {error}\n"
    root = outline(note)
    for depth in (6, 3, 2, 1):
        if len(lines := list(_parts(root.children, 0, depth))) <= _MOST_LINES:
            break
    about = note.description or summary(note.passages)
    return _page(f"{path} · {_extent(root)}", [about, ""], lines)


def folder_outline(service: Service, folder: str) -> str:
    sizes = {
        path: status.st_size
        for path, status in service.vault.folder.walk(folder, holds_memory)
        if is_indexed(path) and service.vault.curtain.shows(path)
    }
    title = f"{folder or 'the vault'} · {len(sizes)} files, {_tokens(sum(sizes.values()))}"
    hint = "Open a part as view/outline/PATH, or a folder as view/outline/PATH/.md"
    return _page(title, [hint, ""], list(_entries(service, folder, sizes, 0, len(sizes) <= _NOTES_SHOWN)))


def _parts(parts: list[Part], level: int, depth: int) -> Iterator[str]:
    for part in parts if level < depth else ():
        title = f"{part.title} · " if part.title else ""
        yield f"{'  ' * level}- {title}{_extent(part)} · {summary(part.passages)}"
        yield from _parts(part.children, level + 1, depth)


def _entries(service: Service, folder: str, sizes: dict[str, int], level: int, whole: bool) -> Iterator[str]:
    groups: dict[str, dict[str, int]] = {}
    for path, size in sizes.items():
        groups.setdefault(path[len(folder) :].lstrip("/").partition("/")[0], {})[path] = size
    for name, inside in sorted(groups.items()):
        path = join(folder, name)
        if path in inside:
            yield f"{'  ' * level}- {name} · {_tokens(inside[path])} · {_glance(service, path)}"
        else:
            yield f"{'  ' * level}- {name}/ · {len(inside)} files, {_tokens(sum(inside.values()))}"
            if whole:
                yield from _entries(service, path, inside, level + 1, whole)


def _glance(service: Service, path: str) -> str:
    try:
        note = service.read_note(path, _GLANCE)
    except (OSError, Unreadable):
        return "not text"
    return note.description[:200] or summary(note.passages)


def _page(title: str, above: list[str], lines: list[str]) -> str:
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join(map(one_line, [f"# Outline of {title}", "", *above, *lines[:_MOST_LINES], *more])) + "\n"


def _extent(part: Part) -> str:
    return f"L{part.passages[0].start_line}-L{part.passages[-1].end_line} · {_tokens(part.size)}"


def _tokens(size: int) -> str:
    return f"{-(-size // BYTES_A_TOKEN):,} tokens"
