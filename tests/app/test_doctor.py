import json

import pytest

from remefs.vault.changes import Author
from tests.support import put


def said(*texts):
    return "".join(json.dumps({"role": "user", "content": t, "timestamp": "2026-03-02T09:00:00"}) + "\n" for t in texts)


@pytest.mark.parametrize("words", ["I live in Graz with my sister Ana.", "我住在格拉茨，离公司很近。"])
def test_a_link_to_evidence_follows_its_words(services, tmp_path, words):
    def links():
        return [service.tree.find(f"view/links/{path}").read().decode() for path in citing]

    root = tmp_path / "vault"
    put(root, "session/a.jsonl", said(words))
    service = services(capture="manual")
    service.capture_worker.now(redo=False)
    service.dream_scheduler.run(Author("ana", "test"))
    citing = {edge.source for edge in service.engine.links("session/a.jsonl")[1] if edge.anchor}
    assert {path.partition("/")[0] for path in citing} == {"daily", "digest"}
    put(root, "session/a.jsonl", said("Hello there.", "Is it raining?", words))
    assert all("session/a.jsonl#L3-L3" in page for page in links())
    assert service.call("check") == []
    put(root, "session/a.jsonl", said("Hello there."))
    assert ["changed or removed" in finding for finding in service.call("check")] == [True]


def test_doctor_lists_each_kind_of_flaw_within_bounds(services, tmp_path):
    put(tmp_path, "vault/digest/personal/ana.md", "- Ana lives in Porto. [[notes/a.md#L1]]\n- Ana lives in Graz.\n")
    put(tmp_path, "vault/notes/a.md", "Ana lives in Porto.\n" + "".join(f"See [[gone {n}]].\n" for n in range(25)))
    findings = services().call("check")
    assert findings[:2] == [
        'claim without evidence: digest/personal/ana.md#L2 "Ana lives in Graz."',
        "broken link: notes/a.md#L2 to gone 0: no such file",
    ]
    assert findings[21:] == [
        "and 5 more broken links",
        'contradiction: digest/personal/ana.md#L1 "Ana lives in Porto."'
        ' and digest/personal/ana.md#L2 "Ana lives in Graz."',
    ]
