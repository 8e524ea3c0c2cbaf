"""A vault whose documents an older remefs read. The texts are model-written."""

import sqlite3

import pytest

from remefs.capture import worker
from remefs.dream import ledger
from remefs.index import texts
from remefs.memory.evidence import EvidenceFinder
from remefs.notes.documents import convert
from tests.dream.dreaming import capture_and_dream, claims
from tests.search.asking import ask, fill, found, settle

pytestmark = pytest.mark.slow

OLD = "Tenants must never\n\nkeep paraffin in the Harwick Quay boat house.\n\nThe rent is 900 euros a month.\n"
PAGE = (
    "<h1>Lease</h1><p>Tenants must never keep paraffin in the Harwick Quay boat house.</p>"
    "<p>The rent is 900 euros a month. A walrus may stay.</p>"
)
TALK = (
    "WEBVTT\n\nNOTE These captions were exported by Capstan Studio 4 in Oslo.\n\n"
    "00:01.000 --> 00:03.000\nThe ferry to Mull leaves from pier 4.\n"
)


def test_texts_are_made_again_and_claims_lead_to_them_or_end(opened, root, monkeypatch):
    fill(root, {"resource/lease.html": PAGE, "resource/talk.vtt": TALK})
    with monkeypatch.context() as older:
        older.delitem(convert._KINDS, "vtt")
        older.setattr(texts, "convert", lambda *_: OLD)
        for module in (texts, ledger, worker):
            older.setattr(module, "EDITION", 1)
        vault = settle(opened())
        capture_and_dream(vault)
        before = claims(root)
        assert found(vault, "walrus") == []
        vault.close()
    with sqlite3.connect(root / "metadata/remefs/catalog.db") as catalog:
        catalog.execute("PRAGMA user_version = 15")
    catalog.close()

    vault = settle(opened())
    assert found(vault, "walrus") == ["resource/lease.html"]
    capture_and_dream(vault)
    after = claims(root)
    for words, status in {
        "900": "active",
        "pier 4": "active",
        "paraffin": "superseded",
        "Capstan": "superseded",
    }.items():
        assert after[next(text for text in before if words in text)].status == status
    assert any("must never keep paraffin" in card.read_text() for card in root.glob("daily/*/*.md"))
    finder = EvidenceFinder(vault.vault.folder, vault.engine.reader)
    for claim in (claim for claim in after.values() if claim.status == "active"):
        assert all(finder.find(cite.target.target, cite.target.anchor, cite.key, "") for cite in claim.evidence)
    assert all("never keep paraffin" in hit.text for hit in ask(settle(vault), "paraffin").hits)
