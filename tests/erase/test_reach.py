"""An erase reaches review proposals, the light layout and documents."""

import pytest

from remefs.vault.changes import Author
from tests.capture.capturing import TEA, lines
from tests.erase.test_erase import SECRET, WORD, command, traces
from tests.notes.papers import pdf
from tests.support import eventually, put

WAYS = [("session/secret.jsonl", None), (None, WORD)]


def remember(service):
    put(service.home.root, "session/secret.jsonl", lines(SECRET))
    put(service.home.root, "session/tea.jsonl", lines(TEA))
    service.capture_worker.now(redo=False)
    service.dream_runner.dream(Author("", "dream"))


@pytest.mark.parametrize("what", WAYS)
def test_a_proposal_that_holds_the_words_goes_and_the_others_stay(tmp_path, what):
    with command(tmp_path / "vault", review="all") as service:
        remember(service)
        assert any(".remefs/dream/review/" in place for place in traces(service))
        service.erase(*what)
        assert not traces(service)
        (left,) = (tmp_path / "vault/.remefs/dream/review").iterdir()
        assert "oolong" in left.read_text()
        assert service.dream_runner.waiting() == 1


@pytest.mark.parametrize("what", WAYS)
@pytest.mark.slow
def test_in_the_light_layout_the_day_and_the_memory_keep_all_else(tmp_path, what):
    root = tmp_path / "vault"
    put(root, "MEMORY.md", "# Memory\n\nMy own line.\n")
    with command(root) as service:
        remember(service)
        (day,) = root.glob("????-??-??.md")
        assert {"vault/MEMORY.md", f"vault/{day.name}"} <= traces(service)
        service.erase(*what)
        assert not traces(service)
        assert "oolong" in day.read_text()
        assert all(words in (root / "MEMORY.md").read_text() for words in ("oolong", "My own line."))


@pytest.mark.parametrize("what", [("resource/lease.pdf", None), (None, WORD)])
@pytest.mark.slow
def test_a_document_goes_whole_with_its_text_and_its_card(tmp_path, what):
    root = tmp_path / "vault"
    put(root, "resource/lease.pdf", pdf([SECRET]))
    put(root, "resource/tea.pdf", pdf([TEA]))
    with command(root) as service:
        eventually(lambda: service.search(WORD).hits and service.search("oolong").hits)
        service.capture_worker.now(redo=False)
        assert any(place.startswith("vault/daily/") for place in traces(service))
        service.erase(*what)
        assert not traces(service)
        assert [file.name for file in (root / "resource").iterdir()] == ["tea.pdf"]
        assert eventually(lambda: service.search("oolong").hits)
