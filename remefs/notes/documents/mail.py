"""Mail: single messages, mailboxes and Outlook's files. Each message stands under its date and subject."""

import codecs
import contextlib
import email.parser
import email.policy
import email.utils
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from email.message import EmailMessage
from typing import Any

from remefs.errors import Unreadable, cause
from remefs.notes.documents import SCANS
from remefs.notes.documents.mail_text import body_paragraphs, html_as_text
from remefs.notes.documents.markdown import paragraph
from remefs.notes.documents.package import COMPOUND_FILE
from remefs.notes.encoding import decode
from remefs.patterns import regex

ReadAttached = Callable[[str, bytes], Iterable[str]]
"""The paragraphs of a file with that name, or none if its format has no reader."""

_POSTMARK = re.compile(rb"^From \S+ .*\d:\d\d.*\n(?=[!-9;-~]+:)", re.MULTILINE)
_PEOPLE = ("From", "To", "Cc")
_HEADERS = (*_PEOPLE, "Subject", "Date")
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "euc_kr": "cp949", "shift_jis": "cp932"}
"""Mail programs name the first and write the second."""
_ENCODED_WORD = regex(r"=\?([\w-]+)\?(?=[bBqQ]\?)")


@dataclass
class Mail:
    """A message, whichever format it was saved in."""

    subject: str
    sent: datetime | None
    people: dict[str, str]
    bodies: list[str] = field(default_factory=list)
    files: list[tuple[str, bytes]] = field(default_factory=list)
    enclosed: list["Mail"] = field(default_factory=list)


def read_mail(data: bytes, attached: ReadAttached) -> Iterator[str]:
    """One message, or a mailbox of them."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = decode(data).encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    messages = [data]
    if _POSTMARK.match(data):
        messages = [re.sub(rb"(?m)^>(>*From )", rb"\1", message) for message in _POSTMARK.split(data)]
    seen = set[str]()
    for message in filter(None, messages):
        parsed = email.parser.BytesParser(policy=email.policy.default).parsebytes(message)
        if not parsed.keys():
            raise Unreadable("not mail: it starts with no header, such as From:")
        yield from _written(_of_mime(parsed), attached, seen)


def mail_starts(data: bytes) -> list[int]:
    """Where in a mailbox's bytes each message begins."""
    return [0, *(mark.start() for mark in _POSTMARK.finditer(data) if mark.start())]


def read_outlook(data: bytes, attached: ReadAttached) -> Iterator[str]:
    from oxmsg import Message

    if not data.startswith(COMPOUND_FILE):  # Other programs give this ending to plain text.
        return map(paragraph, decode(data).split("\n\n"))
    message = Message.load(data)
    headers = {name.title(): value for name, value in message.message_headers.items()}
    people = {name: _header(headers.get(name, "")) for name in _PEOPLE}
    people["From"] = people["From"] or message.sender or ""
    if not people["To"]:
        people["To"] = ", ".join(_person(to.name, to.email_address) for to in message.recipients)
    mail = Mail(message.subject, _date(headers.get("Date", "")) or message.sent_date, people)
    body = re.sub(r"\r\n?", "\n", message.body or "")
    mail.bodies = [body.strip("\0 \n") or html_as_text(message.html_body or "")]
    mail.files = [(file.file_name or "unnamed", file.file_bytes or b"") for file in message.attachments]
    return _written(mail, attached, set())


def _person(name: str, address: str) -> str:
    return f"{name} <{address}>" if name and "@" in address and name != address else name or address


def _of_mime(message: EmailMessage) -> Mail:
    charset = next(filter(None, message.get_charsets()), "ascii")
    # A header that is not encoded is in the charset of the body.
    raw = ((name, value.encode(errors="surrogateescape")) for name, value in message.raw_items())
    headers = {name.title(): _header_text(value, charset) for name, value in raw if name.title() in _HEADERS}
    people = {name: _header(headers.get(name, "")) for name in _PEOPLE}
    mail = Mail(_header(headers.get("Subject", "")), _date(headers.get("Date", "")), people)
    _add_part(mail, message)
    return mail


def _add_part(mail: Mail, part: Any) -> None:
    kind = part.get_content_type()
    if kind == "message/rfc822" and part.is_multipart():
        mail.enclosed += map(_of_mime, part.get_payload())
    elif kind == "multipart/alternative" and part.is_multipart():
        forms = [Mail("", None, {}) for _ in part.get_payload()]
        for form, child in zip(forms, part.get_payload(), strict=True):
            _add_part(form, child)
            mail.files += form.files
        # The last form is what a mail program shows. The plain one may only say to open that.
        mail.bodies += next((form.bodies for form in reversed(forms) if "".join(form.bodies).strip()), [])
    elif part.is_multipart():
        for child in part.get_payload():
            _add_part(mail, child)
    elif (name := _file_name(part)) or part.is_attachment():
        data = _content(part)
        mail.files.append((name or "unnamed", _text(part).encode() if kind == "text/plain" else data))
    elif kind == "text/html":
        mail.bodies.append(html_as_text(_text(part)))
    elif kind == "text/plain" or kind.startswith("multipart/"):
        text = _text(part).replace("\r\n", "\n")
        if str(part.get_param("delsp")).lower() == "yes":
            text = re.sub(r"(?<!^--) \n>* ?", "", text, flags=re.MULTILINE)
        mail.bodies.append(text)


def _file_name(part: EmailMessage) -> str:
    return _header(part.get_filename() or "")


def _codec(charset: str) -> str:
    with contextlib.suppress(LookupError):
        charset = codecs.lookup(charset).name
    return _SUPERSETS.get(charset, charset)


def _content(part: Any) -> bytes:
    """Gateways pad lines with spaces, and Python then leaves the content encoded."""
    if (encoding := str(part.get("Content-Transfer-Encoding", "")).strip().lower()) in ("base64", "quoted-printable"):
        part.replace_header("Content-Transfer-Encoding", encoding)
        if (payload := part.get_payload()).isascii():
            part.set_payload(re.sub(r"=[ \t]+(?=\r?\n)", "=", payload))
    return bytes(part.get_payload(decode=True) or b"")


def _text(part: Any) -> str:
    return _decoded(_content(part), part.get_content_charset("ascii"))


def _decoded(data: bytes, charset: str) -> str:
    # Any bytes pass for Latin-1, which programs also name when they do not know.
    if (codec := _codec(charset)) == "iso8859-1":
        with contextlib.suppress(UnicodeError):
            return data.decode()
        codec = "cp1252"
    with contextlib.suppress(LookupError, UnicodeError):
        return data.decode(codec)
    with contextlib.suppress(Unreadable):
        return decode(data)
    return data.decode(errors="replace")


def _header_text(data: bytes, charset: str) -> str:
    try:
        return data.decode()
    except UnicodeError:
        return _decoded(data, charset)


def _header(raw: str) -> str:
    """As plain text, since one malformed address would have the parser of addresses drop the others."""
    text = _ENCODED_WORD.sub(lambda word: f"=?{_codec(word[1])}?", " ".join(raw.split()))
    return str(email.policy.default.header_factory("Subject", text))


def _date(raw: str) -> datetime | None:
    try:
        return email.utils.parsedate_to_datetime(raw)
    except ValueError:
        return None


def _written(mail: Mail, attached: ReadAttached, seen: set[str]) -> Iterator[str]:
    subject = " ".join(mail.subject.split()) or "(no subject)"
    yield f"# {mail.sent:%Y-%m-%d} {subject}" if mail.sent else f"# {subject}"
    about = {**mail.people, "Date": f"{mail.sent:%Y-%m-%d %H:%M %z}" if mail.sent else ""}
    about["Attached"] = ", ".join(dict.fromkeys(name for name, _ in mail.files))
    # In a fence, it is searched and gives no statement.
    if lines := [f"{label}: {' '.join(value.split())}" for label, value in about.items() if value]:
        yield "\n".join(("```", *lines, "```")).replace('"', "")
    sender = mail.people["From"].partition("<")[0].strip(' "') or mail.people["From"].strip("<>")
    yield from body_paragraphs("\n\n".join(mail.bodies), sender, seen)
    for name, data in dict.fromkeys(mail.files):
        try:
            texts = [text for text in attached(name, data) if text and not text.startswith(SCANS)]
        except MemoryError:
            raise
        except Exception as error:  # A broken attachment must not hide the message.
            texts = [f"```\nNot read: {' '.join(cause(error).split())}\n```"]
        if texts:
            yield f"# Attachment {paragraph(name)}"
            yield from (re.sub(r"^(?=#{1,5} )", "#", text) for text in texts)
    for enclosed in mail.enclosed:
        yield from _written(enclosed, attached, seen)
