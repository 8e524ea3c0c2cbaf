import pytest

from remefs.notes.marks import with_marks, without_marks

A, B = " %%owner=dream seal=aaaaaa%% ^c0000000a", " %%owner=dream seal=bbbbbb untrusted%% ^c0000000b"
NOTE = f"# Ana\n- Ana lives in Porto.{A}\n- 安娜喜欢喝乌龙茶，不加糖。{B}\nSee ^c0000000c\n"


def test_a_note_that_was_not_edited_comes_back_whole():
    assert without_marks(NOTE) == "# Ana\n- Ana lives in Porto.\n- 安娜喜欢喝乌龙茶，不加糖。\nSee ^c0000000c\n"
    assert with_marks(without_marks(NOTE), NOTE) == NOTE


@pytest.mark.parametrize(
    "lines",
    [
        [("- 安娜喜欢喝绿茶，不加糖。", B), ("- A new line.", ""), ("- Ana lives in Graz.", A)],
        [("- Ana lives in Porto too.", ""), ("- Ana lives in Porto.", A), ("- Ana lives in Porto.", "")],
        [("- The bicycle is red.", "")],
    ],
    ids=["moved and reworded", "copied", "replaced"],
)
def test_marks_follow_their_line_and_go_to_no_other(lines):
    assert with_marks("\n".join(line for line, _ in lines), NOTE) == "\n".join(map("".join, lines))
