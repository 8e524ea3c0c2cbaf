"""E-books, chapter by chapter in the order of reading."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import fromstring

from remefs.errors import Unreadable
from remefs.notes.documents.html import read_html
from remefs.notes.documents.markdown import paragraph
from remefs.notes.encoding import decode

_LOCKS = "META-INF/encryption.xml"


def read_epub(data: bytes) -> Iterator[str]:
    from bs4 import BeautifulSoup

    book = zipfile.ZipFile(io.BytesIO(data))
    root = fromstring(book.read("META-INF/container.xml")).findall(".//{*}rootfile")[0].attrib["full-path"]
    package = fromstring(decode(book.read(root)).lstrip())
    locks = fromstring(book.read(_LOCKS)).findall(".//{*}CipherReference") if _LOCKS in book.namelist() else []
    locked = {unquote(lock.attrib["URI"]) for lock in locks}
    if title := paragraph(package.findtext(".//{*}title") or ""):
        yield f"# {title}"
    yield paragraph(", ".join(author.text or "" for author in package.findall(".//{*}creator")))
    items = {item.get("id"): item for item in package.findall("{*}manifest/{*}item")}
    for reference in package.findall("{*}spine/{*}itemref"):
        item = items.get(reference.get("idref"))
        if item is None or "html" not in item.get("media-type", "html"):
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(root), unquote(item.attrib["href"])))
        if path in locked:
            raise Unreadable("locked with DRM")
        page = BeautifulSoup(decode(book.read(path)), "html.parser")
        # Each chapter repeats the book's title in its head, and a page's number may stand in mid-sentence.
        for tag in (*page(["head", "rt", "rp"]), *page.find_all(True, {"epub:type": "pagebreak"})):
            if tag.name in ("head", "rt", "rp") or len(tag.get_text(strip=True)) < 8:
                tag.extract()
        yield from read_html(page.encode())
