import json

import pytest

from remefs.index.reader import read_file
from remefs.memory.sources import message_key, read_remarks
from remefs.transcripts.records import NOT_A_CHAT
from tests.support import eventually, put
from tests.transcripts import chats

PREFERS = "I prefer oolong tea without sugar."


@pytest.mark.slow
def test_json_in_an_unknown_shape_is_searched_and_named_and_gets_no_cards(harness):
    row = {"note": f"{PREFERS} We decided to move the walrus to Linz."}
    files = {
        "resource/a.json": json.dumps([row], indent=2),
        "session/b.jsonl": chats.jsonl(row, row),
        "session/c.txt": json.dumps({"user": PREFERS, "assistant": row}, indent=2),
        "session/long.jsonl": chats.jsonl(row, {"padding": "x " * 70_000}),
    }
    for path, text in files.items():
        put(harness.root, path, text)
    eventually(lambda: {p.path: p.cause for p in harness.service.status().problems} == dict.fromkeys(files, NOT_A_CHAT))
    assert harness.capture().cards == {}
    assert all("walrus" in str(read_file(path, text.encode()).passages) for path, text in files.items())


def test_a_message_keeps_the_key_that_its_receipt_has_though_more_is_now_taken_out(tmp_path):
    class Reader:
        zone = None

        def note(self, path):
            return read_file(path, file.read_bytes())

    stored = f"[Mon 2026-03-02 09:00 UTC] {PREFERS}"
    file = put(tmp_path, "a.jsonl", chats.jsonl(chats.openclaw("user", stored, "e1")))
    with file.open("rb") as data:
        [remark] = read_remarks("session/a.jsonl", data, Reader(), (0, 1))
    assert (remark.text, remark.key) == (PREFERS, message_key(remark.day, "user", stored))
