"""Bytes to text, however the file was saved. Line numbers survive: only line ends are rewritten."""

import codecs
import re
from typing import NamedTuple

from remefs.errors import Unreadable

LEGACY_CODECS = (
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949", "cp874", "koi8-r", "koi8-u"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
"""What text that is not Unicode may be read as. In all of them a line ends as it does in ASCII."""
_WIDE_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_MARKS = {"\ufeff".encode(codec): codec for codec in _WIDE_CODECS}
_CONTROL = re.compile(rb"[\x00-\x07\x0e-\x19\x1c-\x1f]")
_MAGIC = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
_NOT_TEXT = re.compile(r"[\x00-\x07\x0e-\x19\x1c-\x1f\udc80-\udcff]")
_SURELY_UTF8 = re.compile(r"[\u0800-\uffff]{2}|[A-Za-z][À-ÿ’]")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
_SAMPLE = 8192


class Run(NamedTuple):
    """A stretch of a file that is in one encoding."""

    data: bytes
    codec: str


def decode(data: bytes) -> str:
    """The text of a file, with `\\n` line ends. Raises `Unreadable` if it is not text."""
    text = "".join(run.data.decode(run.codec, "replace") for run in runs_of(data))
    text = text.replace("\ufeff", "").replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", " " if "\n" in text else "\n")
    return text


def runs_of(data: bytes) -> list[Run]:
    """All of a file's bytes, as `decode` reads them. Raises `Unreadable` if it is not text."""
    if wide := _wide_codec(data):
        return _wide_runs(data, wide)
    refuse_binary(data)
    return [Run(data, "utf-8")] if _is_utf8(data) else _legacy_runs(data)


def refuse_binary(start: bytes) -> None:
    """Raise `Unreadable` if the first bytes of a file show that it is not text."""
    if _looks_binary(start) and not _wide_codec(start):
        raise Unreadable("binary file: stored, not indexed")


def is_plain_utf8(data: bytes) -> bool:
    """Whether `decode` reads it as UTF-8, and still would if more such text were appended."""
    if not _is_utf8(data) or _looks_binary(data):
        return False
    return b"\0" not in data and (len(data) >= _SAMPLE or not _CONTROL.search(data))


def clean(text: str) -> str:
    """Replace lone surrogates, which JSON escapes and file names can hold but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_typed(text: str) -> str:
    """Less what copying from a terminal or a web page adds: colour codes and spaces that do not break."""
    return _COLOUR.sub("", text).replace("\xa0", " ").replace("\u202f", " ")


def one_line(text: str) -> str:
    """A name or a message, made safe to show on a line of its own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _guess(data: bytes, among: tuple[str, ...]) -> str | None:
    import chardet  # Only for a file that is not UTF-8, so that no command starts slower for it.

    name = chardet.detect(data, include_encodings=among, no_match_encoding=None, compat_names=False)["encoding"]
    return name and codecs.lookup(name).name


def _looks_binary(data: bytes) -> bool:
    sample = data[:_SAMPLE]
    return sample.startswith(_MAGIC) or len(_CONTROL.findall(sample)) > max(1, len(sample) // 50)


def _wide_codec(data: bytes) -> str | None:
    for mark, codec in _MARKS.items():
        if data.startswith(mark):
            return codec
    return _guess(data[:_SAMPLE], _WIDE_CODECS) if _looks_binary(data) and not data.startswith(_MAGIC) else None


def _wide_runs(data: bytes, codec: str) -> list[Run]:
    """`echo >>` adds UTF-8 lines to whatever is there, and the last wide line may have no end."""
    if not data.endswith(b"\n") or data[-3:-2] == b"\n":  # Gurmukhi in UTF-16 looks like lines of one letter.
        return [Run(data, codec)]
    end = len(data) - len(_utf8_ending(data[data.rfind(b"\0") + 1 :]).encode())
    end += -end % len("\n".encode(codec))
    return [Run(data[:end], codec), Run(data[end:], "utf-8")] if data[end:] else [Run(data, codec)]


def _legacy_runs(data: bytes) -> list[Run]:
    """A line that is valid UTF-8 stays that, since agents append to files that were saved in something else."""
    lines = [_split_appended(line) for line in data.split(b"\n")]
    codec = _guess(b"\n".join(line for line, _ in lines if not _is_utf8(line)), LEGACY_CODECS) or "utf-8"
    runs = []
    for n, (line, appended) in enumerate(lines, 1):
        runs.append(Run(line, "utf-8" if _is_utf8(line) and not line.isascii() else codec))
        runs.append(Run(appended.encode() + (b"\n" if n < len(lines) else b""), "utf-8"))
    return runs


def _split_appended(line: bytes) -> tuple[bytes, str]:
    """A line that had no end may go on in UTF-8."""
    ending = "" if line.isascii() else _utf8_ending(line)
    appended = ending[match.start() :] if (match := _SURELY_UTF8.search(ending)) else ""
    return line[: len(line) - len(appended.encode())], appended


def _utf8_ending(data: bytes) -> str:
    """The longest ending of `data` that is text in UTF-8."""
    text = data.decode(errors="surrogateescape")
    last = _NOT_TEXT.search(text[::-1])
    return text[len(text) - last.start() :] if last else text


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
