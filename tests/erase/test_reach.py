"""An erase reaches review proposals, the light layout and documents."""

import json
import re
from email.message import EmailMessage

import pytest

from remefs.journal.erase.documents import converted
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.scrub import scrub
from remefs.layout import receipts_path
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


SAID = {
    "Halvorsen": "The boiler is serviced every May by Halvorsen.",
    "Marlowe": "The lease of the Marlowe warehouse ends in June 2027.",
    "Okonkwo": "The roof was repaired in 2021 by Okonkwo.",
    "Tessaly": "The insurance with Tessaly costs 400 euros a year.",
}


def cited(root, name, files="daily/**/*.md"):
    """For each link into a document, who is named beside it, and who is named where it leads."""
    text = converted(name.rpartition(".")[2], (root / name).read_bytes()).split("\n")
    links = (
        (line, text[int(first) - 1 : int(last or first)])
        for file in root.glob(files)
        for line in file.read_text().split("\n")
        for first, last in re.findall(rf"{name}#L(\d+)(?:-L(\d+))?", line)
    )
    found = {tuple("".join(who for who in SAID if who in it) for it in (line, " ".join(at))) for line, at in links}
    return found - {("", "")}


def line_of(who, text):
    return next(n for n, line in enumerate(text, 1) if who in line)


def own(*names):
    return {(name, name) for name in names}


@pytest.mark.slow
def test_links_follow_their_mails_so_that_a_second_erase_takes_only_its_own(tmp_path):
    root, box = tmp_path / "vault", "resource/all.mbox"
    put(root, box, b"".join(mail(f"case{n}x", f"{text}\n\nRegards") for n, text in enumerate(SAID.values())))
    text = converted("mbox", (root / box).read_bytes()).split("\n")
    at = {who: line_of(who, text) for who in SAID}
    claims = "".join(f"- {said} #fact [[{box}#L{at[who]}]]\n" for who, said in SAID.items())
    put(root, "digest/wiki/house.md", claims)
    put(root, "resource/mine.md", "".join(f"[{who}](all.mbox#L{n}-L{n + 2})\n" for who, n in at.items()))
    with command(root) as service:
        eventually(lambda: service.search("Tessaly").hits)
        service.capture_worker.now(redo=False)
        assert cited(root, box) == own(*SAID)
        for phrase, left in (("case0x", ["Marlowe", "Okonkwo", "Tessaly"]), ("case2x", ["Marlowe", "Tessaly"])):
            service.erase(None, phrase)
            assert cited(root, box) == cited(root, box, "digest/**/*.md") == own(*left)
            text = converted("mbox", (root / box).read_bytes()).split("\n")
            at = {who: line_of(who, text) for who in left}
            links = [f"[{who}](all.mbox#L{at[who]}-L{at[who] + 2})" if who in at else "[erased]" for who in SAID]
            assert (root / "resource/mine.md").read_text().split() == links
            receipts = map(json.loads, (root / receipts_path(box)).read_text().splitlines())
            assert max(receipt["lines"][1] for receipt in receipts) <= len(text)


@pytest.mark.slow
def test_links_that_an_offline_replica_has_made_follow_their_mails(laptop, server):
    box, note = "resource/all.mbox", "digest/wiki/house.md"
    mails = [mail(f"case{n}x", text) for n, text in enumerate(SAID.values())]

    def claims(kept, *names):
        text = converted("mbox", b"".join(kept)).split("\n")
        return "".join(f"- {SAID[who]} #fact [[{box}#L{line_of(who, text)}]]\n" for who in names)

    laptop.write(box, b"".join(mails[:3]).decode())
    laptop.write(note, claims(mails, "Halvorsen", "Okonkwo"))
    settle(laptop, server)
    server.write(box, b"".join(mails).decode())
    server.write(note, claims(mails, "Halvorsen", "Okonkwo", "Marlowe", "Tessaly"))
    laptop.erase(text="case0x")
    laptop.sync()
    assert settle(server, laptop)[note].decode() == claims(mails[1:], "Okonkwo", "Marlowe", "Tessaly")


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
@pytest.mark.parametrize("name", ["resource/a.srt", "resource/a.ipynb"])
def test_links_follow_the_lines_of_subtitles_and_notebooks(tmp_path, name):
    root = tmp_path / "vault"
    cells = [{"cell_type": "markdown", "source": [said]} for said in SAID.values()]
    subtitles = cues(*(f"- {said}\n" for said in SAID.values()))
    put(root, name, subtitles if name.endswith("srt") else json.dumps({"cells": cells}, indent=1))
    with command(root) as service:
        eventually(lambda: service.search("Tessaly").hits)
        service.capture_worker.now(redo=False)
        service.erase(None, "Halvorsen")
        service.erase(None, "Okonkwo")
        assert cited(root, name) == own("Marlowe", "Tessaly")


@pytest.mark.slow
def test_a_mailbox_that_an_offline_replica_has_changed_loses_the_same_mail(laptop, server):
    old, secret, new = (mail(*about).decode() for about in [("Old", TEA), (WORD, SECRET), ("New", "Cake.")])
    laptop.write("resource/all.mbox", old + secret)
    settle(laptop, server)
    server.write("resource/all.mbox", new + old + secret)
    laptop.erase(text=WORD)
    laptop.sync()
    assert settle(server, laptop) == {"resource/all.mbox": (new + old).encode()}
