"""An erase reaches review proposals, the light layout and documents."""

import json
from email.message import EmailMessage

import pytest

from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.scrub import scrub
from remefs.vault.changes import Author
from tests.capture.capturing import TEA, lines
from tests.erase.test_erase import SECRET, WORD, command, traces
from tests.notes.papers import pdf
from tests.support import eventually, put
from tests.sync.machine import settle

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


def mail(subject, body, attached=None):
    message = EmailMessage()
    message["From"], message["Subject"] = "Ana <ana@example.org>", subject
    message.set_content(body, cte="base64")
    if attached:
        message.add_attachment(attached, "application", "pdf", filename="a.pdf")
    return b"From ana@example.org Mon Mar  4 10:00:00 2024\n" + message.as_bytes() + b"\n"


@pytest.mark.slow
def test_a_mailbox_loses_only_the_mails_that_hold_the_phrase_and_what_was_made_of_them(tmp_path):
    root = tmp_path / "vault"
    first, last = mail("Boiler", "The boiler is serviced every May by Halvorsen."), mail("Tea", TEA)
    secret = mail("Private", f"{SECRET}\n\nThe lease of the Marlowe warehouse ends in June 2027.")
    put(root, "resource/all.mbox", first + secret + mail("Scan", "Here.", pdf([SECRET])) + last)

    def cards():
        return "".join(card.read_text() for card in root.glob("daily/**/*.md"))

    with command(root) as service:
        eventually(lambda: service.search(WORD).hits)
        service.capture_worker.now(redo=False)
        assert "Marlowe" in cards() and "Halvorsen" in cards()
        service.erase(None, WORD)
        assert not traces(service)
        assert (root / "resource/all.mbox").read_bytes() == first + last
        assert "Marlowe" not in cards() and "Halvorsen" in cards()
        assert eventually(lambda: service.search("oolong").hits)


def cues(*texts):
    return "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n" for n, text in enumerate(texts, 1))


def notebook(*source):
    return json.dumps({"cells": [{"cell_type": "markdown", "source": source}]}, indent=1)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.srt", cues("Hi.\n", "The <i>blue</i>\n", "heron left.\nBye.\n"), cues("Hi.\n", "", "Bye.\n")),
        ("a.ipynb", notebook("Hi.\n", "The blue\n", "heron left.\n", "Bye."), notebook("Hi.\n", "", "", "Bye.")),
    ],
    ids=["subtitles", "notebook"],
)
def test_subtitles_and_notebooks_lose_only_the_lines_of_a_phrase(name, before, after):
    assert scrub(Erasure(forms_of("blue heron")), f"resource/{name}", before.encode()).data == after.encode()


@pytest.mark.slow
def test_a_mailbox_that_an_offline_replica_has_changed_loses_the_same_mail(laptop, server):
    old, secret, new = (mail(*about).decode() for about in [("Old", TEA), (WORD, SECRET), ("New", "Cake.")])
    laptop.write("resource/all.mbox", old + secret)
    settle(laptop, server)
    server.write("resource/all.mbox", new + old + secret)
    laptop.erase(text=WORD)
    laptop.sync()
    assert settle(server, laptop) == {"resource/all.mbox": (new + old).encode()}
