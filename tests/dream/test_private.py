"""What derives from a file is no more open than that file."""

import os
import stat

import pytest

from remefs.sync.replica import SyncOptions
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims, say, snapshot
from tests.support import put, remefs

pytestmark = pytest.mark.slow

TALK = (
    "I live in Porto.",
    "I need to see Ingrid about the biopsy on Friday.",
    "Ingrid works with Tomas at Medlab.",
    "Tomas likes Ingrid and Medlab very much since 2020.",
)


@pytest.fixture(autouse=True)
def usual_umask():
    old = os.umask(0o022)
    yield
    os.umask(old)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def derived(root):
    return {name: mode(root / name) for name in snapshot(root) if not name.startswith("session/")}


def kinds(names):
    marks = ("daily/2026-03-01/", "daily/2026-03-01.md", "interests", "personal/", "around-", "receipts", "review/")
    return [mark for mark in (*marks, "report.md", "seen.txt") if not any(mark in name for name in names)] or "all"


def chats(root):
    return say(root, "ana/a", "2026-03-01", *TALK), say(root, "ana/b", "2026-03-05", "I have moved to Graz.")


@pytest.mark.parametrize(
    ("file", "folder", "made"),
    [(0o600, 0o755, 0o600), (0o644, 0o700, 0o600), (0o640, 0o755, 0o640), (0o644, 0o755, 0o644)],
)
@pytest.mark.slow
def test_everything_made_of_a_transcript_is_as_private_as_it_is(opened, root, file, folder, made):
    for chat in chats(root):
        chat.chmod(file)
    (root / "session/ana").chmod(folder)
    capture_and_dream(service := opened())
    assert kinds(derived(root)) == "all" and set(derived(root).values()) == {made}
    assert bool(mode(root / "digest/wiki") & stat.S_IROTH) == (made == 0o644), "a note is named after its words"
    service.dream_runner.decide(service.dream_runner.review.names()[0], SOMEONE, accept=True)
    assert set(derived(root).values()) == {made}


def test_a_note_that_gains_a_private_claim_becomes_private_and_no_other_does(opened, root):
    say(root, "open", "2026-03-01", "I prefer green tea.", "I live in Porto.")
    capture_and_dream(service := opened())
    say(root, "closed", "2026-03-02", "I prefer green pills at night.").chmod(0o600)
    capture_and_dream(service)
    assert len(claims(root)) == 3
    assert (mode(root / "digest/personal/preferences.md"), mode(root / "digest/personal/about.md")) == (0o600, 0o644)
    say(root, "later", "2026-03-03", "I prefer green pills with lunch.")
    capture_and_dream(service)
    (card,) = (root / "daily/2026-03-03").glob("*.md")
    assert mode(root / "digest/personal/preferences.md") == 0o600
    assert mode(card) == 0o644 and "2026-03-02" not in card.read_text(), "it names no private card"


def test_a_private_card_of_a_persons_makes_private_claims_and_a_private_archive(opened, root):
    put(root, "MEMORY.md", "# Memory\n")
    put(root, "2026-03-01.md", "".join(f"- Patient {n} of ward{n} takes drug{n} daily.\n" for n in range(30))).chmod(
        0o600
    )
    capture_and_dream(opened(layout="light", memory_budget="500"))
    assert mode(root / "MEMORY.md") == mode(root / "MEMORY.archive.md") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="it gives a file to another group")
def test_a_group_that_may_not_read_the_source_may_not_read_its_cards(opened, root):
    (chat := say(root, "a", "2026-03-01", "I live in Porto.")).chmod(0o640)
    os.chown(chat, -1, 4242)
    capture_and_dream(opened())
    assert set(derived(root).values()) == {0o600}


@pytest.mark.parametrize("closed", ["files", "folder"])
def test_what_was_made_earlier_follows_a_source_that_becomes_private(opened, root, closed):
    files = chats(root)
    own = put(root, "digest/wiki/mine.md", "- My own remark on [[session/ana/a.jsonl#L1]]\n")
    capture_and_dream(service := opened())
    for path in files if closed == "files" else [root / "session/ana"]:
        path.chmod(mode(path) & 0o700)
    service.capture_worker.now(redo=False)
    assert {name for name, bits in derived(root).items() if bits != 0o600} == {"digest/wiki/mine.md"}
    assert mode(own) == 0o644


def test_cards_follow_a_source_that_is_closed_further(opened, root):
    files = chats(root)
    service = opened()
    for bits in (0o640, 0o600):
        for path in files:
            path.chmod(bits)
        for _ in range(2):
            os.utime(files[0])
            service.capture_worker.now(redo=False)
        assert {mode(card) for card in root.glob("daily/*/*.md")} == {bits}


def test_a_card_that_comes_after_its_receipt_follows_the_source_too(opened, root, tmp_path):
    source, _ = chats(root)
    service = opened()
    service.capture_worker.now(redo=False)
    card = next(root.glob("daily/2026-03-01/*.md"))
    away = card.rename(tmp_path / "on-its-way")
    source.chmod(0o600)
    service.capture_worker.now(redo=False)
    away.rename(card)
    os.utime(source)
    service.capture_worker.now(redo=False)
    assert mode(card) == 0o600


def test_an_export_into_an_open_folder_is_as_private_as_the_vault(root, tmp_path):
    put(root, "digest/tea.md", "Oolong.\n")
    root.chmod(0o700)
    (out := tmp_path / "out").mkdir()
    remefs("export", out, "--vault", root, "-o", "embeddings=off")
    assert (out / "digest/tea.md").read_text() == "Oolong.\n" and mode(out) == 0o700


def test_a_note_becomes_private_on_the_other_replica_too(services, tmp_path):
    (tmp_path / "bucket").mkdir()
    here, there = (services(name, capture="manual", dream="off", remote=str(tmp_path / "bucket")) for name in "ab")
    for name, bits in (("tea", 0o644), ("pills", 0o600)):
        say(tmp_path / "a", name, "2026-03-01", f"I prefer green {name}.").chmod(bits)
        capture_and_dream(here)
        for service in (here, there):
            service.sync(SyncOptions(thorough=True))
        note = tmp_path / "b/digest/personal/preferences.md"
        assert name in note.read_text() and mode(note) == bits
