import pytest

from remefs.notes.encoding import decode


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "- 猫 cat\n- 狗 dog\n"),
        ("gb18030", "zebra 备份在NAS上\n"),
        ("big5", "zebra 會議記錄\n"),
        ("cp932", "zebra データベースのバックアップ\n"),
        ("cp949", "zebra 금요일에 새 게이트웨이를 배포합니다.\n"),
        ("cp1252", "Größe, ação, créée, “naïve” – 5 €\n"),
        ("cp1252", "Größe\n"),
    ],
)
def test_a_short_note_in_a_legacy_encoding_is_read_right(encoding, text):
    assert decode(text.encode(encoding)) == text
