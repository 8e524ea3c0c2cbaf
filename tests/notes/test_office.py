import io
import zipfile

import docx
import docx.oxml
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from remefs.errors import Unreadable
from remefs.notes.documents.convert import document_kind, place_in
from remefs.notes.documents.readers import READERS
from tests.notes import papers

STRICT = {
    b"schemas.openxmlformats.org/%s/2006/" % name: b"purl.oclc.org/ooxml/%s/" % name
    for name in (b"wordprocessingml", b"spreadsheetml", b"presentationml", b"drawingml", b"officeDocument")
}
MAIN = b"openxmlformats-officedocument.wordprocessingml.document.main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
ODF = " ".join(
    f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text", "table", "style")
)


def read(name, data):
    return list(filter(None, READERS[document_kind(name)](data)))


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as file:
        for name, data in parts.items():
            file.writestr(name, data)
    return out.getvalue()


def changed(data, changes, more=None):
    """Replaces bytes in the parts of a package and in their names."""

    def change(text):
        for old, new in changes.items():
            text = text.replace(old, new)
        return text

    with zipfile.ZipFile(io.BytesIO(data)) as file:
        return zipped(
            {change(name.encode()).decode(): change(file.read(name)) for name in file.namelist()} | (more or {})
        )


def word(body):
    document = docx.Document()
    for part in list(
        docx.oxml.parse_xml(f"<w:body {docx.oxml.ns.nsdecls('w', 'm', 'r', 'wp', 'dgm')}>{body}</w:body>")
    ):
        document.element.body.sectPr.addprevious(part)
    return papers.saved(document)


def opendocument(body, styles=""):
    parts = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>{body}</office:body>"
    return zipped({"content.xml": f"<office:document-content {ODF}>{parts}</office:document-content>"})


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("a.docx", STRICT),
        ("a.docm", {MAIN: b"ms-word.document.macroEnabled.main"}),
        ("a.dotx", {MAIN: MAIN.replace(b".document.", b".template.")}),
        ("a.docx", {b"document.xml": b"document2.xml"}),
        ("a.docx", {b'Target="word/document.xml"': rb'Target="/Word\Document.xml"'}),
        ("a.docx", {b'Target="fontTable.xml"': b'Target="../NULL"'}),
    ],
)
def test_every_variant_of_a_word_file_reads_the_same(name, changes):
    expected = ["# Deposit", "The heron deposit is returned in May.", "item: keys; price: 40"]
    assert read(name, changed(papers.saved(papers.word()), changes)) == expected


def test_strict_workbooks_and_slides_are_read():
    assert read("a.xlsx", changed(papers.workbook(A=[["fig"]]), STRICT)) == ["# Sheet A", "fig"]
    assert read("a.ppsx", changed(papers.slides(("A", "B", "C")), STRICT)) == ["# Slide 1", "A", "B", "C"]


def test_a_word_file_gives_list_numbers_and_comments_in_their_place():
    document = docx.Document()
    first = document.add_paragraph("Pay rent", "List Number")
    document.add_paragraph("Aside", "List Bullet")
    document.add_paragraph("Heat 10", "List Number").add_run("2").font.superscript = True
    document.add_comment(first.runs, "By when?", "Ana")
    expected = ["1. Pay rent", "Comment by Ana on “Pay rent”: By when?", "Aside", "2. Heat 10²"]
    assert read("a.docx", papers.saved(document)) == expected


def test_a_word_file_gives_equations_alt_text_and_smartart():
    a, b = (f"<m:r><m:t>{letter}</m:t></m:r>" for letter in "ab")
    data = word(
        f"<w:p><m:oMath><m:f><m:num>{a}</m:num><m:den><m:sSup><m:e>{b}</m:e><m:sup>{a}</m:sup></m:sSup></m:den></m:f>"
        '</m:oMath><w:r><w:drawing><wp:docPr descr="The staff"/><dgm:relIds r:dm="art"/></w:drawing></w:r></w:p>'
    )
    link = f'<Relationship Id="art" Type="{LINKS}/diagramData" Target="/art.xml"/></Relationships>'
    art = "<dataModel><ptLst><pt><t><p><r><t>Harbour master</t></r></p></t></pt></ptLst></dataModel>"
    data = changed(data, {b"</Relationships>": link.encode()}, {"art.xml": art})
    assert read("a.docx", data) == [r"$\frac{a}{b^{a}}$", "Picture: The staff", "Harbour master"]


def test_a_slide_gives_its_charts_data_as_shown_and_its_comments():
    deck, numbers = pptx.Presentation(), CategoryChartData(number_format="0.0%")
    numbers.categories = ["May", "June"]
    numbers.add_series("Churn", [0.075, 0.1])
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, numbers).chart.chart_title.text_frame.text = "Losses"
    link = f'<Relationship Id="said" Type="{LINKS}/comments" Target="/said.xml"/></Relationships>'
    said = "<cmLst><cm><text>Check June</text></cm></cmLst>"
    assert read("a.pptx", changed(papers.saved(deck), {b"</Relationships>": link.encode()}, {"said.xml": said}))[
        2:
    ] == [
        "Chart Losses — May; Churn: 7.5%",
        "Chart Losses — June; Churn: 10.0%",
        "Comment: Check June",
    ]


def test_an_opendocument_text_gives_headings_lists_and_comments_but_not_what_was_deleted():
    styles = (
        '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" '
        'style:num-suffix=")"/></text:list-style>'
    )
    item = "<text:list-item><text:p>{}</text:p></text:list-item>".format
    body = (
        "<office:text><text:tracked-changes><text:p>Gone</text:p></text:tracked-changes>"
        f'<text:h text:outline-level="2">Terms</text:h><text:list text:style-name="L">{item("Pay<text:s/>rent")}'
        f"{item('Sweep<office:annotation><text:p>Weekly?</text:p></office:annotation> up')}</text:list></office:text>"
    )
    assert read("a.odt", opendocument(body, styles)) == ["## Terms", "a) Pay rent", "b) Sweep up", "Comment: Weekly?"]


def test_an_opendocument_sheet_gives_cells_as_shown_and_skips_its_empty_rest():
    cell = '<table:table-cell office:value="0.075"><text:p>{}</text:p></table:table-cell>'.format
    rest = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}{rest}</table:table-row>" for a, b in ("ab", ("fig", "7.5%")))
    rows += f'<table:table-row table:number-rows-repeated="1048000">{rest}</table:table-row>'
    body = f'<office:spreadsheet><table:table table:name="Tax">{rows}</table:table></office:spreadsheet>'
    assert read("a.ods", opendocument(body)) == ["# Sheet Tax", "a: fig; b: 7.5%"]
    assert place_in("a.ods", ("Sheet Tax",)) == place_in("a.xls", ("Sheet Tax",)) == {"sheet": "Tax"}


def test_opendocument_slides_are_numbered():
    body = "<office:presentation><page/><page><frame><text:p>Rain</text:p></frame></page></office:presentation>"
    assert read("a.odp", opendocument(body)) == ["# Slide 1", "# Slide 2", "Rain"]
    assert place_in("a.odp", ("Slide 2",)) == {"slide": 2}


def test_a_locked_opendocument_file_is_named_as_that():
    with pytest.raises(Unreadable, match="locked with a password"):
        read(
            "a.odt",
            zipped({"META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>"}),
        )
