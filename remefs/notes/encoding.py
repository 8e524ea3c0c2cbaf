"""Bytes to text, however the file was saved. Line numbers survive: only line ends are rewritten."""

import codecs

from remefs.errors import Unreadable
from remefs.patterns import regex

LEGACY_CODECS = (
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949", "cp874", "koi8-r", "koi8-u"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
"""What text that is not Unicode may be read as. In all of them a line ends as it does in ASCII."""
_UNICODE = ("utf-8", "utf-16", "utf-32", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CONTROL = bytes((*range(0x08), *range(0x0E, 0x1A), *range(0x1C, 0x20)))
_MAGIC = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
_COLOUR = regex(r"\x1b\[[0-9;]{0,40}[mK]")
_SAMPLE = 8192


def decode(data: bytes) -> str:
    """The text of a file, with `\\n` line ends. Raises `Unreadable` if it is not text."""
    text = data.decode(codec_of(data), "replace").replace("\ufeff", "").replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", " " if "\n" in text else "\n")
    return text


def codec_of(data: bytes) -> str:
    """The codec that `decode` reads it with, which keeps a byte order mark. Raises `Unreadable` if it is not text."""
    if _is_mostly_utf8(data) and not _looks_binary(data):
        return "utf-8"
    import chardet  # Only for a file that is not UTF-8, so that no command starts slower for it.

    among = (*_UNICODE, *LEGACY_CODECS)
    name = chardet.detect(data, include_encodings=among, no_match_encoding="utf-8", compat_names=False)["encoding"]
    codec = codecs.lookup(name).name if name else ""
    if not codec or data.startswith(_MAGIC) or (_looks_binary(data) and not codec.startswith(("utf-16", "utf-32"))):
        raise Unreadable("binary file: stored, not indexed")
    # Python's plain UTF-16 and UTF-32 would write in this machine's byte order, and not in the file's.
    return codec + ("-le" if data[0] == 0xFF else "-be") if codec in ("utf-16", "utf-32") else codec


def refuse_binary(start: bytes) -> None:
    """Raise `Unreadable` if the first bytes of a file show that it is not text."""
    if _looks_binary(start):
        codec_of(start)


def is_plain_utf8(data: bytes) -> bool:
    """Whether `decode` reads it as UTF-8, and still would if more such text were appended."""
    if not _is_utf8(data) or _looks_binary(data):
        return False
    return b"\0" not in data and (len(data) >= _SAMPLE or not _count_controls(data))


def clean(text: str) -> str:
    """Replace lone surrogates, which JSON escapes and file names can hold but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_typed(text: str) -> str:
    """Less what copying from a terminal or a web page adds: colour codes and spaces that do not break."""
    return _COLOUR.sub("", text).replace("\xa0", " ").replace("\u202f", " ")


def one_line(text: str) -> str:
    """A name or a message, made safe to show on a line of its own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _looks_binary(data: bytes) -> bool:
    sample = data[:_SAMPLE]
    return sample.startswith(_MAGIC) or _count_controls(sample) > max(1, len(sample) // 50)


def _count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROL))


def _is_mostly_utf8(data: bytes) -> bool:
    """A write that was cut off must not make a whole transcript another encoding."""
    if _is_utf8(data):
        return True
    text = data.decode(errors="ignore")
    damaged = len(data) - len(text.encode())
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * damaged


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
