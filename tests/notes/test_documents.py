import tempfile
from datetime import datetime

import docx.oxml
import pytest

from remefs.errors import Unreadable
from remefs.index import texts
from remefs.notes.documents import convert
from tests.notes import papers
from tests.search.asking import fill, found, problems, settle

pytestmark = pytest.mark.slow

LEASE = papers.pdf(["The lease starts in März."], [], ["The walrus may stay."])
PAGE = (
    "<title>Menu</title><style>NOISE</style><script>NOISE</script><nav>NOISE</nav><!-- NOISE -->"
    "<h2>Teas</h2><p>We pour <b>oo</b>long &amp; caf&eacute;.<p># 1 choice<header>Left</header><footer>Right</footer>"
)


def paragraphs(kind, data):
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.flush()
        return convert.convert(kind, file).strip().split("\n\n")


def test_documents_are_found_by_page_slide_sheet_or_heading_and_stay_as_they_were(mounts):
    mount = mounts().mount("embeddings=off,capture=manual")
    rents = [["name", "rent", "due"], ["gravel", 0.1 + 0.2, datetime(2024, 3, 9)]]
    documents = {
        "resource/a.pdf": LEASE,
        "resource/b.docx": papers.saved(papers.word()),
        "resource/c.XLSX": papers.workbook(Cover=[["Accounts"]], Rents=rents),
        "resource/d.pptx": papers.slides(("Plan", "Start early", ""), ("Risks", "Rain", "Bring a lantern.")),
        "resource/e.html": PAGE.encode(),
    }
    fill(mount.point, documents)
    mount.run("wait", "--keywords")
    expected = [
        ("walrus", "The walrus may stay.", "Page 3", {"page": 3}),
        ("heron", "The heron deposit is returned in May.", "Deposit", {}),
        ("gravel", "name: gravel; rent: 0.3; due: 2024-03-09", "Sheet Rents", {"sheet": "Rents"}),
        ("lantern", "Bring a lantern.", "Slide 2", {"slide": 2}),
        ("oolong", "We pour oolong & café.", "Teas", {}),
    ]
    for (path, data), (word, sentence, heading, place) in zip(documents.items(), expected, strict=True):
        hit = next(hit for hit in mount.hits(word) if sentence in hit["text"])
        assert hit["path"] == path
        assert {key: hit[key] for key in ("page", "slide", "sheet") if key in hit} == place
        text = (mount / f"view/text/{path}").read_text()
        assert f"# {heading}\n" in text
        assert any(f"L{line}: {sentence}\n" in text for line in range(hit["start_line"], hit["end_line"] + 1))
        assert heading in (mount / f"view/outline/{path}").read_text()
        assert (mount / path).read_bytes() == (mount.source / path).read_bytes() == data
    assert mount.status()["problems"] == []


def test_the_lines_of_a_pdf_are_joined_into_paragraphs():
    lines = ["The tenant shall keep the garden in good order and water the", "roses weekly.", "Pets are welcome."]
    assert paragraphs("pdf", papers.pdf(lines)) == ["# Page 1", f"{lines[0]} {lines[1]}", lines[2]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_web_page_gives_only_what_a_reader_sees(encoding):
    expected = ["Menu", "## Teas", "We pour oolong & café.", "\\# 1 choice", "Left", "Right"]
    assert paragraphs("html", PAGE.encode(encoding)) == expected


def test_a_word_file_gives_tracked_insertions_fields_nested_tables_and_footers_once_each():
    document = papers.word()
    document.tables[0].cell(1, 0).add_table(1, 1).cell(0, 0).text = "and fob"
    document.tables[0].add_row().cells[0].merge(document.tables[0].cell(2, 1)).text = "Paid"
    document.sections[0].footer.paragraphs[0].text = "Draft 4"
    space = docx.oxml.ns.nsdecls("w")
    for part in (
        f'<w:p {space}><w:r><w:t xml:space="preserve">Rent is </w:t></w:r>'
        "<w:del><w:r><w:delText>900</w:delText></w:r></w:del><w:ins><w:r><w:t>950</w:t></w:r></w:ins></w:p>",
        f"<w:sdt {space}><w:sdtContent><w:p><w:r><w:t>Tenant: Ana</w:t></w:r></w:p></w:sdtContent></w:sdt>",
    ):
        document.element.body.sectPr.addprevious(docx.oxml.parse_xml(part))
    assert paragraphs("docx", papers.saved(document))[2:] == [
        "item: keys and fob; price: 40",
        "item: Paid",
        "Rent is 950",
        "Tenant: Ana",
        "# Headers, footers and notes",
        "Draft 4",
    ]


def test_scanned_locked_and_broken_documents_are_named_until_they_are_mended(tmp_path, services):
    bad = {
        "scan.pdf": (papers.pdf([]), "a PDF with no text"),
        "locked.pdf": (papers.pdf(["walrus"], locked=True), "locked with a password"),
        "cut.pdf": (LEASE[:200], "not a valid PDF"),
        "locked.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(500), "locked with a password"),
        "cut.docx": (papers.saved(papers.word())[:900], "not a valid DOCX"),
    }
    fill(tmp_path / "vault", {path: data for path, (data, _) in bad.items()})
    service = services(capture="manual")
    assert {path: cause[: len(bad[path][1])] for path, cause in problems(service).items()} == {
        path: cause for path, (_, cause) in bad.items()
    }
    fill(tmp_path / "vault", {"cut.pdf": LEASE})
    found(service, "walrus")
    assert found(settle(service), "walrus") == ["cut.pdf"]
    assert "cut.pdf" not in problems(service)


def test_a_reader_is_stopped_at_its_time_cap(monkeypatch):
    monkeypatch.setattr(convert, "SECONDS", 0.001)
    with pytest.raises(Unreadable, match="takes over 0.001 s"):
        paragraphs("pdf", LEASE)


def test_a_reader_is_stopped_at_its_memory_cap(monkeypatch):
    monkeypatch.setattr(convert, "MEMORY", 100 << 20)
    with pytest.raises(Unreadable, match="memory"):
        paragraphs("html", b"<p>walrus</p>" * 5_000_000)


def test_a_document_over_the_size_cap_is_named(tmp_path, services, monkeypatch):
    monkeypatch.setattr(texts, "MAX_DOCUMENT", 1 << 20)
    fill(tmp_path / "vault", {"big.pdf": LEASE + bytes(1 << 20)})
    assert problems(services(capture="manual")) == {"big.pdf": "a document over 1 MiB: stored, not indexed"}


def test_a_document_is_converted_once_across_restarts(tmp_path, services, monkeypatch):
    fill(tmp_path / "vault", {"a.pdf": LEASE})
    services(capture="manual").close()
    monkeypatch.setattr(convert, "SECONDS", 0.001)
    (tmp_path / "vault/a.pdf").touch()
    assert found(services(capture="manual"), "walrus") == ["a.pdf"]
