from tests.capture.capturing import CHAT, LEASE, TEA, lines, statements
from tests.support import eventually, put


def test_a_days_note_that_stays_open_stops_neither_capture_nor_the_dream_and_loses_nothing(mounts):
    mount = mounts().mount("embeddings=off,timezone=UTC")
    day = put(mount.source, "daily/2024-03-10.md", "- step 1\n")
    with day.open("a", 1) as log:
        for step, messages in ((2, [LEASE]), (3, [LEASE, TEA])):
            put(mount.source, CHAT, lines(*messages))
            mount.run("capture")
            log.write(f"- step {step}\n")
        assert len(statements(mount.source)) == 2
        mount.run("dream")
        assert list(mount.source.glob("digest/*/*.md"))
        assert day.read_text() == "- step 1\n- step 2\n- step 3\n"
    cards = [f"[[daily/2024-03-10/{card.name}]]" for card in mount.source.glob("daily/2024-03-10/*.md")]
    eventually(lambda: all(card in day.read_text() for card in cards))
    assert cards and [day.read_text().count(words) for words in (*cards, "step 2", "step 3")] == [1] * (len(cards) + 2)
    assert day.read_text().count("<!--") == 2
