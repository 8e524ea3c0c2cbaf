"""`view/outline/PATH`"""

from collections.abc import Iterator

from remefs.api.request import Request
from remefs.app.spaces import SpaceParts
from remefs.app.wiring import App
from remefs.errors import Unreadable
from remefs.layout import holds_memory, is_indexed, join
from remefs.notes.encoding import one_line
from remefs.notes.masks import Mask
from remefs.notes.outline import Part, outline, summary
from remefs.notes.quoting import inline, quoted
from remefs.search.reply import BYTES_A_TOKEN

_MOST_LINES = 300
_NOTES_SHOWN = 60
_GLANCE = 16 * 1024


def note_outline(request: Request, path: str) -> str:
    app = request.app
    try:
        note = app.engine.reader.note(path)
    except Unreadable as error:
        return f"{one_line(path)} has no outline: {error}\n"
    root = outline(note)
    for depth in (6, 3, 2, 1):
        if len(lines := list(_parts(root.children, 0, depth, app.mask))) <= _MOST_LINES:
            break
    about = note.description or summary(note.passages, app.mask)
    return _page(f"{path} · {_extent(root)}", [quoted(inline(about)), ""], lines)


def folder_outline(request: Request, folder: str) -> str:
    app = request.app
    sizes = {
        path: status.st_size
        for path, status in app.vault.folder.walk(folder, holds_memory)
        if is_indexed(path) and request.access.shows(path)
    }
    title = f"{folder or 'the vault'} · {_holding(sizes)}"
    hint = "Open a part as view/outline/PATH, or a folder as view/outline/PATH/.md"
    return _page(title, [hint, ""], list(_entries(app, folder, sizes, 0, len(sizes) <= _NOTES_SHOWN)))


def _parts(parts: list[Part], level: int, depth: int, mask: Mask) -> Iterator[str]:
    for part in parts if level < depth else ():
        title = f"{part.title} · " if part.title else ""
        yield f"{'  ' * level}- {title}{_extent(part)} · {summary(part.passages, mask)}"
        yield from _parts(part.children, level + 1, depth, mask)


def _entries(app: App | SpaceParts, folder: str, sizes: dict[str, int], level: int, whole: bool) -> Iterator[str]:
    groups: dict[str, dict[str, int]] = {}
    for path, size in sizes.items():
        groups.setdefault(path[len(folder) :].lstrip("/").partition("/")[0], {})[path] = size
    for n, (name, inside) in enumerate(sorted(groups.items())):
        path = join(folder, name)
        if n >= _MOST_LINES:  # It is only counted, so it is not read.
            yield name
        elif path in inside:
            yield f"{'  ' * level}- {name} · {_tokens(inside[path])} · {_glance(app, path)}"
        else:
            yield f"{'  ' * level}- {name}/ · {_holding(inside)}"
            if whole:
                yield from _entries(app, path, inside, level + 1, whole)


def _glance(app: App | SpaceParts, path: str) -> str:
    try:
        note = app.engine.reader.note(path, _GLANCE)
    except (OSError, Unreadable):
        return "not text"
    return app.mask(note.description)[:200] or summary(note.passages, app.mask)


def _page(title: str, above: list[str], lines: list[str]) -> str:
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join(map(one_line, [f"# Outline of {title}", "", *above, *lines[:_MOST_LINES], *more])) + "\n"


def _extent(part: Part) -> str:
    return f"L{part.passages[0].start_line}-L{part.passages[-1].end_line} · {_tokens(part.size)}"


def _holding(sizes: dict[str, int]) -> str:
    return f"{len(sizes)} file{'s' * (len(sizes) != 1)}, {_tokens(sum(sizes.values()))}"


def _tokens(size: int) -> str:
    return f"{-(-size // BYTES_A_TOKEN):,} tokens"
