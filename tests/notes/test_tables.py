import pytest

from remefs.notes.note import read_note

TABLE = 'name,city,rent\nAna Müller,Köln,950\nBo,"Paris, 11e",1200\n'
ROWS = ["name: Ana Müller; city: Köln; rent: 950", "name: Bo; city: Paris, 11e; rent: 1200"]


def rows(content, path="rents.csv"):
    passages = read_note(path, content.encode() if isinstance(content, str) else content).passages
    return [(passage.text, passage.start_line, passage.end_line) for passage in passages]


def separated(delimiter):
    return TABLE.replace(",", delimiter).replace(f"Paris{delimiter}", "Paris,")


@pytest.mark.parametrize(
    "saved",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", ",,\n") + ",,,,\n",
        separated(", "),
        separated(";").replace('"', "").encode("cp1252"),
        separated("\t").encode("utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    assert rows(saved) == [(ROWS[0], 2, 2), (ROWS[1], 3, 3)]


@pytest.mark.parametrize(
    ("above", "kept"),
    [
        ("sep=,\n", []),
        ("Rents,,\n,,\n", ["Rents"]),
        ("Exported,2024-03-09\nBy,Cy\n\n", ["Exported; 2024-03-09", "By; Cy"]),
        ("Tenant,,Money\n", ["Tenant; Money"]),
    ],
)
def test_rows_above_the_header_do_not_name_the_columns(above, kept):
    found = rows(above + TABLE)
    assert [text for text, _, _ in found] == kept + ROWS
    assert found[-1][1] == above.count("\n") + 3


@pytest.mark.parametrize(
    ("table", "first"),
    [
        ("region,2023,2024\nNorth,5,7\n", "region: North; 2023: 5; 2024: 7"),
        ("name,1st choice,2024 sales\nAna,tea,7\n", "name: Ana; 1st choice: tea; 2024 sales: 7"),
        (",name,city\n0,Ana,Köln\n1,Bo,Paris\n", "0; name: Ana; city: Köln"),
        ("name,city\nAna,Köln,late\nBo,Paris\n", "name: Ana; city: Köln; late"),
        ("Ana,1990\nBo,1984\n", "Ana; 1990"),
        ("Ana,9 Mar 2024\nBo,1 May 2024\n", "Ana; 9 Mar 2024"),
        ("Ana;9,5\nBo;12,25\nCy;3\n", "Ana; 9,5"),
    ],
)
def test_a_header_is_told_from_a_row_of_values(table, first):
    assert rows(table)[0][0] == first


def test_a_cell_with_line_breaks_keeps_the_files_own_lines():
    assert rows('name,note\nAna,"late\nagain"\nBo,paid\n') == [
        ("name: Ana; note: late again", 2, 3),
        ("name: Bo; note: paid", 4, 4),
    ]
