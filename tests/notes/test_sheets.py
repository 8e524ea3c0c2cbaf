import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlwt
from openpyxl.comments import Comment
from openpyxl.styles import Font

from remefs.notes.documents.cells import shown
from remefs.notes.documents.sheets import read_old_sheets, read_sheets
from tests.notes import papers


def lines(rows, *merges, bold=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merges:
        book.active.merge_cells(area)
    for row in bold:
        for cell in book.active[row]:
            cell.font = Font(b=True)
    return list(filter(None, read_sheets(papers.saved(book))))[1:]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.075, "0.0%", "7.5%"),
        (1234.5, '"€"#,##0.00', "€1,234.50"),
        (1234.5, r"#,##0.00\ [$€-407]", "1,234.50 €"),
        (-1234.5, "$#,##0.00", "-$1,234.50"),
        (501, "00000", "00501"),
        (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (-5, r'_($* #,##0.00_);_($* \(#,##0.00\);_($* "-"??_);_(@_)', "$(5.00)"),
        (0, r'_($* #,##0.00_);_($* \(#,##0.00\);_($* "-"??_);_(@_)', "$-"),
        (-5, "0;[Red]0", "-5"),
        (12_345_678, '0.0,,"M"', "12.3M"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1 1/2"),
        (3, 'General" kg"', "3 kg"),
        (7, ";;;", "7"),
        (7, "@", "7"),
        (1e300, "yyyy", "1e+300"),
        (True, "General", "TRUE"),
        (datetime(2024, 3, 9), "mm-dd-yy", "2024-03-09"),
        (datetime(2024, 3, 9), "ddd d mmmm yyyy", "Sat 9 March 2024"),
        (date(2024, 3, 9), "dd/mm/yyyy", "09/03/2024 (2024-03-09)"),
        (45360, 'yyyy"年"m"月"d"日"', "2024年3月9日"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (time(0, 1, 2, 500_000), "mm:ss.0", "01:02.5"),
        (timedelta(hours=36, minutes=5), "[h]:mm", "36:05"),
    ],
)
def test_a_value_reads_as_its_format_shows_it(value, code, text):
    assert shown(value, code) == text


def test_new_and_old_workbooks_give_cells_as_shown():
    new, old, data = openpyxl.Workbook(), xlwt.Workbook(), io.BytesIO()
    sheet = old.add_sheet("Sheet")
    cells = [
        (0.075, "0.0%"),
        (1234.5, '"€"#,##0.00'),
        (501, "00000"),
        (date(2024, 3, 9), "d mmm yyyy"),
        (1.5, "[h]:mm"),
    ]
    for n, (name, (value, code)) in enumerate(zip("abcde", cells, strict=True)):
        new.active.cell(1, n + 1, name)
        new.active.cell(2, n + 1, value).number_format = code
        sheet.write(0, n, name)
        sheet.write(1, n, value, xlwt.easyxf(num_format_str=code))
    old.save(data)
    expected = ["# Sheet Sheet", "a: 7.5%; b: €1,234.50; c: 00501; d: 9 Mar 2024; e: 36:00"]
    assert list(filter(None, read_sheets(papers.saved(new)))) == expected
    assert list(filter(None, read_old_sheets(data.getvalue()))) == expected
    assert list(filter(None, read_old_sheets(papers.saved(new)))) == expected


def test_a_text_table_that_is_named_xls_is_read():
    assert list(read_old_sheets("item\tprice\r\ncafé\t4\r\n".encode("utf-16"))) == ["item: café; price: 4"]


@pytest.mark.parametrize("merges", [(), ("A1:F1", "A3:A4", "B3:B4", "C3:D3", "E3:F3", "A5:A6", "A7:A8")])
def test_a_row_carries_the_title_both_headers_and_the_label_at_its_side(merges):
    rows = [["Sales"], [], ["Region", "Town", 2023, None, 2024], [None, None, "H1", "H2", "H1", "H2"]]
    rows += [["North", "Oslo", 1, 2, 3, 4], [None, "Bodø", 5, 6, 7, 8], ["South", "Rome", 1], [None, "Bari", 2]]
    found = lines([*rows, [None, "Total", 9]], *merges)
    assert found[2] == "Sales — Region: North; Town: Bodø; 2023 H1: 5; 2023 H2: 6; 2024 H1: 7; 2024 H2: 8"
    assert found[4:] == ["Sales — Region: South; Town: Bari; 2023 H1: 2", "Sales — Town: Total; 2023 H1: 9"]


def test_a_heading_inside_a_table_labels_the_rows_under_it_but_an_item_with_no_values_does_not():
    rows = [["item", "price"], ["Fruit"], ["fig", 1], [], ["Nuts"], ["pecan", 2]]
    assert lines(rows) == ["Fruit", "Fruit — item: fig; price: 1", "Nuts", "Nuts — item: pecan; price: 2"]
    assert lines([["item", "price"], ["fig", 1], ["plum"], ["pear", 2]])[1:] == ["item: plum", "item: pear; price: 2"]


def test_each_table_on_a_sheet_has_its_own_header():
    rows = [
        ["item", "price", None, "who", "age"],
        ["fig", 1, None, "Ana", 30],
        [],
        ["Vans"],
        ["plate", "km"],
        ["AB", 7],
    ]
    assert lines(rows) == ["item: fig; price: 1", "who: Ana; age: 30", "Vans", "Vans — plate: AB; km: 7"]
    rows = [["who", "town"], ["Ana", "Oslo"], [], ["pet", "kind"], ["Rex", "dog"]]
    assert lines(rows, bold=(1, 4)) == ["who: Ana; town: Oslo", "pet: Rex; kind: dog"]


def test_an_empty_row_or_column_inside_a_table_does_not_part_it():
    rows = [["item", "kind", None, "net", "tax"], ["fig", "dry", None, 1, 2], [], ["nut", "raw", None, 3, 4]]
    assert lines(rows) == ["item: fig; kind: dry; net: 1; tax: 2", "item: nut; kind: raw; net: 3; tax: 4"]
    rows = [["who", "town"], ["Ana", "Oslo"], [], ["Bo", "Rome"], ["Cy", "Bari"]]
    assert lines(rows)[1:] == ["who: Bo; town: Rome", "who: Cy; town: Bari"]


def test_a_comment_names_its_cell_and_row():
    book = openpyxl.load_workbook(io.BytesIO(papers.workbook(Rents=[["item", "price"], ["fig", 4]])))
    book.active["B2"].comment = Comment("Ana:\nToo dear", "Ana")
    assert list(read_sheets(papers.saved(book)))[-1] == "Comment by Ana on B2 (fig, 4): Too dear"
