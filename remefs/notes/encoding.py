"""Bytes to text, however the file was saved. Line numbers survive: only line ends are rewritten."""

import codecs
import re
from typing import NamedTuple

from remefs.errors import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile(rb"[\x00-\x07\x0e-\x19\x1c-\x1f]")
_MAGIC = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
_NOT_WESTERN = re.compile(r"[\ufffd¤¦¨¬¯´¸¹³¼½¾ƒ†‡ˆ‰˜]|[^\x00-\x7f]{3}")
_INSIDE_A_WORD = re.compile(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][a-z]")
_LONE_LETTER = re.compile(rb"\A(?:[\x00-\x7f]|[\xc2-\xd7][\xa1-\xbf])*\Z")
_KOREAN_WORD = re.compile(rb"(?:[\xb0-\xc8][\xa1-\xfe]){1,8}[ .,!?]")
_KANA = re.compile("[ぁ-ー]")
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
    if wide := _wide_encoding(data):
        return _wide_runs(data, wide)
    refuse_binary(data)
    try:
        data.decode()
    except UnicodeDecodeError:
        return _legacy_runs(data)
    return [Run(data, "utf-8")]


def refuse_binary(start: bytes) -> None:
    """Raise `Unreadable` if the first bytes of a file show that it is not text."""
    sample = start[:_SAMPLE]
    if _wide_encoding(sample):
        return
    if sample.startswith(_MAGIC) or len(_CONTROL.findall(sample)) > max(1, len(sample) // 50):
        raise Unreadable("binary file: stored, not indexed")


def is_plain_utf8(data: bytes) -> bool:
    """Whether `decode` reads it as UTF-8, and still would if more such text were appended."""
    try:
        data.decode()
        refuse_binary(data)
    except (UnicodeDecodeError, Unreadable):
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


def _wide_encoding(data: bytes) -> str | None:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    sample = data[:_SAMPLE]
    if b"\0" not in sample:
        return None
    # UTF-16 with no mark: its ASCII characters put their zero bytes all on one side.
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    name = "utf-16-le" if odd > even else "utf-16-be"
    text = sample[: len(sample) & ~1].decode(name, "ignore")
    plausible = sum(c.isprintable() or c.isspace() for c in text) >= 0.99 * (len(sample) // 2)
    spaced = abs(odd - even) > len(sample) // 8 or (abs(odd - even) > 1 and text.endswith("\n"))
    return name if plausible and spaced else None


def _wide_runs(data: bytes, encoding: str) -> list[Run]:
    # `echo >>` adds UTF-8 lines to whatever is there, and the last wide line may have no end.
    # Gurmukhi in UTF-16 looks like lines of one letter, and Chinese can look like a line too.
    if data.endswith(b"\n") and data[-3:-2] != b"\n":
        end = len(data) - len(_utf8_ending(data[data.rfind(b"\0") + 1 :]).encode())
        end += -end % len("\n".encode(encoding))
        if not all(map(_is_everyday_chinese, data[end:].decode(encoding, "replace"))):
            return [Run(data[:end], encoding), Run(data[end:], "utf-8")]
    return [Run(data, encoding)]


def _legacy_runs(data: bytes) -> list[Run]:
    """Decide line by line, since agents append UTF-8 to files that were saved in something else."""
    lines = [_split_appended(line) for line in data.split(b"\n")]
    foreign = {n for n, (line, _) in enumerate(lines) if not _is_utf8(line)}
    encoding = _guess(b"\n".join(lines[n][0] for n in sorted(foreign)[:500])[:65536])
    if encoding == "gb18030":  # One Chinese character can also be one accented letter in UTF-8.
        foreign |= {
            n for n, (line, _) in enumerate(lines) if _LONE_LETTER.search(line) and not _INSIDE_A_WORD.search(line)
        }
    runs = []
    for n, (line, appended) in enumerate(lines):
        end = b"\n" if n + 1 < len(lines) else b""
        runs += [
            Run(line, encoding if n in foreign or line.isascii() else "utf-8"),
            Run(appended.encode() + end, "utf-8"),
        ]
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


def _is_utf8(line: bytes) -> bool:
    """Whether it is UTF-8 on the whole: a cut-off character does not change a long line's encoding."""
    if line.isascii():
        return True
    text = line.decode(errors="replace")
    broken = text.count("\ufffd")
    return not broken or broken * 8 <= len(text) - len(text.encode("ascii", "ignore"))


def _guess(sample: bytes) -> str:
    # Detectors need more text than a short note has, so the two likely answers are tested directly.
    western = sample.decode("cp1252", "replace")
    odd = len(_NOT_WESTERN.findall(western))
    wide = [c for c in sample.decode("gb18030", "replace") if not c.isascii()]
    if _is_korean(sample):
        return "cp949"
    if sum(map(_is_everyday_chinese, wide)) >= 0.8 * len(wide) and (odd or not _INSIDE_A_WORD.search(sample)):
        return "gb18030"
    if odd * 8 <= len(western) - len(western.encode("ascii", "ignore")):
        return "cp1252"
    japanese = sample.decode("cp932", "replace")
    if "\ufffd" not in japanese and len(_KANA.findall(japanese)) * 4 > len(wide):
        return "cp932"
    if all(0xA1 <= c.encode("big5", "replace")[0] <= 0xC6 for c in sample.decode("big5", "replace") if not c.isascii()):
        return "big5"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=["gb18030", "big5", "cp932", "euc_jp", "cp949", "cp1251", "cp1252"]).best()
    return best.encoding if best else "gb18030"


def _is_korean(sample: bytes) -> bool:
    """Its bytes are valid Chinese too, but keep to the Hangul rows and have spaces between the words."""
    words = _KOREAN_WORD.findall(sample)
    high = len(sample) - len(sample.decode("ascii", "ignore"))
    return high >= 16 and len(words) > 1 and sum(len(word) - 1 for word in words) >= 0.8 * high


def _is_everyday_chinese(character: str) -> bool:
    code = character.encode("gb2312", "ignore")
    return len(code) == 2 and (code[0] <= 0xA3 or 0xB0 <= code[0] <= 0xD7)
