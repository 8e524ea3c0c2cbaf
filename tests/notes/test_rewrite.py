import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remefs.errors import Unreadable
from remefs.notes.encoding import decode
from remefs.notes.links import Link
from remefs.notes.merge import merge
from remefs.notes.relink import relink
from remefs.notes.rewrite import rewrite

SLOVAK = "# Plán\r\n- Treba kúpiť chlieb a zaplatiť nájom\r\n- room 12\r\n- Ešte raz skúsiť\r\n".encode("cp1250")
NOTES = {
    "mark and mixed ends": codecs.BOM_UTF8 + b"# Plan\r\n\r\n- room 12\r\n- keys\r\n- appended\n",
    "central european": SLOVAK,
    "western, then UTF-8": "- Un café, déjà\n- room 12\n".encode("cp1252") + "- 绿茶 très bon\n".encode(),
    "cyrillic": "- Купить хлеб и молоко, позвонить маме\n- room 12\n".encode("cp1251"),
    "a torn character": "- 我喜欢喝的茶是乌龙茶和绿茶".encode()[:-1] + b" room 12\n- tea\n",
    "a mark in the middle": b"- one\n" + codecs.BOM_UTF8 + b"- two\n- room 12",
    "a progress bar": b"10%\r50%\r100% room 12\n- done\0\n",
    "old Mac": b"- one\r- room 12\r- three",
}


@pytest.mark.parametrize("data", NOTES.values(), ids=NOTES)
def test_an_edit_of_one_word_changes_no_other_byte(data):
    assert rewrite(data, decode(data).replace("room", "hall")) == data.replace(b"room", b"hall")


def test_a_letter_that_could_not_be_read_survives_an_edit_of_its_own_line_and_a_move():
    title, shopping, room, again, _ = decode(SLOVAK).split("\n")
    text = "\n".join([title, again, "- new", shopping.replace("chlieb", "syr"), room, ""])
    expected = "# Plán\r\n- Ešte raz skúsiť\r\n- new\r\n- Treba kúpiť syr a zaplatiť nájom\r\n- room 12\r\n"
    assert rewrite(SLOVAK, text) == expected.encode("cp1250")


def test_a_note_whose_encoding_cannot_hold_the_new_words_becomes_utf8():
    data = "- Un café, déjà\r\n- tea\r\n".encode("cp1252")
    assert rewrite(data, "- Un café, déjà\n- 绿茶\n") == "- Un café, déjà\r\n- 绿茶\r\n".encode()


def test_words_that_would_cost_a_note_its_misread_letters_are_refused():
    data = NOTES["western, then UTF-8"]
    with pytest.raises(Unreadable, match="cannot hold"):
        rewrite(data, decode(data).replace("room", "🍞"))


def test_a_line_can_be_added_to_a_wide_file_that_ends_in_half_a_character():
    data = "- room\n".encode("utf-16") + b"-"
    assert decode(rewrite(data, decode(data) + "\n- more\n")).endswith("\n- more\n")


def test_a_link_is_mended_in_a_note_that_mixes_encodings():
    def retarget(link: Link):
        return "green"

    data = SLOVAK + "- 绿茶 [[tea]]\n".encode()
    assert relink(data, retarget) == data.replace(b"[[tea]]", b"[[green]]")


def test_a_merge_keeps_each_line_end_of_a_note_that_mixes_them():
    base = codecs.BOM_UTF8 + b"- one\r\n- two\r\n"
    merged = merge(base, base.replace(b"one", b"1"), base + b"- three\n", prose=True)
    assert merged == codecs.BOM_UTF8 + b"- 1\r\n- two\r\n- three\n"


@given(
    st.lists(st.sampled_from([b"a", b"b c", b"\n", b"\r\n", b"\r", b"\x9d", b"\xe9", "é茶".encode(), codecs.BOM_UTF8]))
)
def test_any_text_that_is_saved_unchanged_keeps_its_bytes(pieces):
    data = b"".join(pieces)
    assert rewrite(data, decode(data)) == data


LINES = st.lists(st.sampled_from(["", "- tea", "- 茶 é", "# Plan"]), max_size=6)


@given(LINES, LINES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]), st.sampled_from(["\n", "\r\n"]))
def test_any_edit_of_a_note_in_one_form_stays_in_that_form(old, new, codec, end):
    assert rewrite(end.join(["x", "y", *old]).encode(codec), "\n".join(new)) == end.join(new).encode(codec)
