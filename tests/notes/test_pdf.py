"""PDFs that are drawn line by line, and PDFs that a browser prints."""

import pytest

from remefs.errors import Unreadable
from remefs.notes.documents.line_ends import LineJoiner
from remefs.notes.documents.pdf import read_pdf
from tests.serve.browsing import chromium

NEVER = "For the safety of everyone who works in the yard, tenants must never"
REST = "store diesel in the timber shed."
PICTURE = "q 500 0 0 600 50 100 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def text(x, y, *lines, size=11):
    return f"BT /F1 {size} Tf {size * 1.25} TL {x} {y} Td {''.join(f'({line}) Tj T* ' for line in lines)}ET "


def drawn(*pages, annotations=()):
    """Each page is its content stream. The annotations are on every page."""
    notes = " ".join(f"{4 + n} 0 R" for n in range(len(annotations)))
    kids = " ".join(f"{4 + len(annotations) + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [{notes}] >> >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        *(f"<< /Type /Annot /Rect [50 50 90 70] {entries} >>" for entries in annotations),
    ]
    for stream in pages:
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>"
            f" /Annots [{notes}] /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode("cp1252")


def read(*pages, **more):
    return list(read_pdf(drawn(*pages, **more)))


def test_a_hyphen_at_a_line_end_cuts_no_sentence():
    page = text(50, 700, "The landlord pays for heating, for water and for the regular main-", "tenance.", NEVER, REST)
    assert read(page)[1:] == [
        "The landlord pays for heating, for water and for the regular maintenance.",
        f"{NEVER} {REST}",
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a well-", "known inn"], "a well-known inn"),
        (["a long-", "term lease"], "a long-term lease"),
        (["with-", "out rent"], "without rent"),
        (["die Versiche-", "rung"], "die Versicherung"),
        (["a co-op, the co-", "op"], "a co-op, the co-op"),
        (["COVID-", "19"], "COVID-19"),
        (["pre-", "and post-war"], "pre- and post-war"),
        (["ware\u00ad", "house"], "warehouse"),
        (["不得", "存放柴油"], "不得存放柴油"),
        (["rent -", "due"], "rent - due"),
    ],
)
def test_only_the_hyphen_of_a_compound_stays(lines, expected):
    assert LineJoiner(lines).join(lines) == expected


@pytest.mark.parametrize("rest", [REST, "Park in the yard."])
def test_a_sentence_goes_on_past_a_footnote_a_page_number_and_a_running_head(rest):
    head = text(50, 760, "Yard rules")
    first = head + text(50, 200, NEVER) + text(50, 100, "1 See the fire code.", size=8) + text(300, 30, "Page 1 of 2")
    second = head + text(50, 700, rest, "Pets are welcome.") + text(300, 30, "Page 2 of 2")
    expected = ["Yard rules", f"{NEVER} {rest}", "1 See the fire code.", "# Page 2", "Pets are welcome."]
    assert read(first, second)[1:] == expected


@pytest.mark.parametrize("across", [False, True])
def test_columns_are_read_one_after_the_other_however_they_were_drawn(across):
    left = [
        "The yard is open to all of the tenants",
        "from dawn until dusk, but those who",
        "keep a tractor in it must never ever",
    ]
    right = [
        "store diesel in the timber shed or in",
        "the barn, where the hay is kept dry",
        "through the winter months.",
    ]
    places = [(x, 700 - 14 * n, line) for x, lines in ((50, left), (320, right)) for n, line in enumerate(lines)]
    places.sort(key=lambda place: -place[1] if across else 0)
    assert read("".join(text(*place) for place in places))[1:] == [" ".join(left + right)]


def test_a_table_keeps_its_labels_on_the_next_page():
    def page(*rows):
        return "".join(
            text(50 + 150 * x, 600 - 20 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)
        )

    first, second = [("Flat", "Tenant", "Rent"), ("Attic", "", "900")], [("Barn", "Ana", "40"), ("Shed", "Bo", "5")]
    assert read(page(*first), page(*second))[1:4] == [
        "Flat: Attic; Rent: 900",
        "# Page 2",
        "Flat: Barn; Tenant: Ana; Rent: 40",
    ]


def test_the_last_rows_of_a_full_page_are_no_running_foot():
    rows = "".join(text(50, 150 - 24 * n, f"Flat {n}") + text(300, 150 - 24 * n, 900 + n) for n in range(5))
    assert read(rows, rows) == [
        text for page in (1, 2) for text in (f"# Page {page}", *(f"Flat {n}: {900 + n}" for n in range(5)))
    ]


def test_a_short_line_that_denies_something_is_not_parted_from_its_rest():
    assert read(text(50, 700, "Staff must never call", "Ana at home."))[1:] == ["Staff must never call Ana at home."]
    first = text(50, 140, "Tenants must never") + text(50, 100, "Yard rules, second edition")
    assert read(first, text(50, 720, REST))[1:] == [f"Tenants must never {REST}", "Yard rules, second edition"]


def test_a_watermark_and_a_turned_page_cut_no_sentence():
    stamp = "q .7 .7 -.7 .7 200 200 cm " + text(0, 0, "DRAFT", size=60) + "Q "
    assert read(text(50, 700, NEVER) + stamp + text(50, 686, REST))[1:] == [f"{NEVER} {REST}", "DRAFT"]
    assert read("0 1 -1 0 600 0 cm " + text(50, 400, NEVER, REST))[1:] == [f"{NEVER} {REST}"]


def test_answers_in_a_form_and_comments_are_read():
    annotations = [
        "/Subtype /Widget /FT /Tx /T (f1) /TU (Tenant) /V (Ana Berg)",
        "/Subtype /Widget /FT /Tx /T (Empty)",
        "/Subtype /Widget /FT /Tx /Ff 8192 /T (Password) /V (walrus)",
        "/Subtype /Widget /FT /Btn /T (Pets) /V /Off /AS /Off",
        "/Subtype /Widget /FT /Ch /Ff 131072 /T (Flat) /Opt [[(a) (Attic)] [(b) (Barn)]] /V (b)",
        "/Subtype /Text /T (Bo) /Contents (Ask about the roof.)",
        "/Subtype /Text /F 2 /Contents (Hidden)",
    ]
    expected = ["Tenant: Ana Berg", "Pets: not checked", "Flat: Barn", "Comment by Bo: Ask about the roof."]
    assert read("", annotations=annotations)[1:] == expected


def test_a_picture_with_a_stamped_number_is_a_scan():
    scan = PICTURE + text(300, 30, "2")
    assert read(PICTURE + text(50, 700, NEVER, REST, NEVER, REST), scan)[-1] == "<!-- scanned pages: 2 -->"
    assert read(scan, scan) == ["<!-- scanned pages: 1, 2 -->"]
    with pytest.raises(Unreadable, match="no text"):
        read("")


@pytest.fixture(scope="module")
def printed():
    with chromium() as browser:
        page = browser.new_page()

        def paragraphs(body, **options):
            page.set_content(f"<body style='font: 14px DejaVu Sans'>{body}")
            return [text for text in read_pdf(page.pdf(**options)) if not text.startswith("# Page")]

        yield paragraphs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("direction", "sentence"),
    [
        ("ltr", "The office staff must never shuffle the five fluffy waffles off the first floor."),
        ("ltr", "The sign says שלום עולם to all of the guests who come in through the gate."),
        ("rtl", "אסור לאחסן 250 ליטר סולר (Diesel Fuel) במחסן העץ, גם לא בחורף של שנת 2024."),
        ("rtl", "لا يجوز تخزين الديزل في السقيفة الخشبية، ولا في الممر رقم 12 خلال الشتاء."),
    ],
)
def test_ligatures_and_right_to_left_text_read_as_they_were_typed(printed, direction, sentence):
    assert printed(f"<p dir={direction} style='width: 330px'>{sentence}") == [sentence]


@pytest.mark.slow
@pytest.mark.parametrize("style", ["columns: 2", "columns: 3; text-align: justify", "line-height: 2"])
def test_no_sentence_of_a_long_printed_text_is_cut(printed, style):
    names = ["Ana", "Bo Lindqvist", "the Harbour Board", "Mr Okafor of Leeds", "a long-term guest"]
    sentences = [f"In week {n}, {names[n % 5]} must never lend {names[n % 3]} the timber shed." for n in range(160)]
    body = "".join(f"<p>{' '.join(sentences[n : n + 4])}</p>" for n in range(0, 160, 4))
    margin = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")
    found = printed(f"<div style='{style}'>{body}</div>", display_header_footer=True, margin=margin)
    assert [sentence for sentence in sentences if not any(sentence in text for text in found)] == []


@pytest.mark.slow
def test_printed_lists_and_rows_with_wrapped_cells_come_out_whole(printed):
    rule = "Guests must never light a fire here after dark"
    found = printed(
        "<p>Bring:<ul><li>boots<li>a torch</ul><p>Never:<ol><li>feed the goats<li>swim alone</ol>"
        "<table cellpadding=6 width=420><tr><th>Place<th>Rule<th>Fine"
        f"<tr><td>Barn<td>{rule}<td>40<tr><td>Pond<td>No boats<td>5</table>"
    )
    assert found == [
        *("Bring:", "- boots", "- a torch", "Never:", "Never: feed the goats", "Never: swim alone"),
        f"Place: Barn; Rule: {rule}; Fine: 40",
        "Place: Pond; Rule: No boats; Fine: 5",
    ]
