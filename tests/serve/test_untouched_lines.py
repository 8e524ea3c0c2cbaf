import codecs
import contextlib

import pytest

from remefs.client.transports import open_local_transport
from tests.support import put

NOTES = {
    "mark and mixed ends": codecs.BOM_UTF8 + b"# Plan\r\n- room 12\r\n- keys\r\n- appended\n",
    "central european": "# Plán\n- room 12\n- keys\n- Treba kúpiť chlieb a zaplatiť nájom\n".encode("cp1250"),
    "western, then UTF-8": "- Un café, déjà\n- room 12\n- keys\n".encode("cp1252") + "- 绿茶 très bon\n".encode(),
}


@pytest.mark.parametrize("data", NOTES.values(), ids=NOTES)
@pytest.mark.slow
def test_each_kind_of_edit_leaves_the_other_lines_their_bytes(tmp_path, data):
    file = put(tmp_path, "a.md", data)
    with contextlib.closing(open_local_transport(str(tmp_path), {"embeddings": "off"}, "test")) as transport:
        note = transport.call("read", path="a.md")
        transport.call("save", path="a.md", text=note["text"].replace("room", "hall"), version=note["version"])
        assert file.read_bytes() == (data := data.replace(b"room", b"hall"))
        transport.call("update", path="a.md", old="12", new="13")
        transport.call("delete", path="a.md", text="keys")
        transport.call("add", path="a.md", text="more")
    kept = [line for line in data.replace(b"12", b"13").splitlines(keepends=True) if b"keys" not in line]
    assert file.read_bytes() == b"".join(kept) + b"- more\n"
