"""What other people and documents say is not the user's, and does not wait for the user."""

import pytest

from remefs.notes.note import read_note
from remefs.transcripts.reading import read_text_chat
from tests.dream.dreaming import capture_and_dream, claims, say
from tests.support import put
from tests.transcripts.test_messengers import TELEGRAM_PAGE

MANUAL = """\
# Kiln

## Firing
**Default:** The kiln holds its heat for ten minutes.
**Control panel:** You must always close the lid before a firing.

## Cooling
**Default:** The kiln holds its heat for twenty minutes.
**Control panel:** Never open the lid above 200 degrees.
"""


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        (MANUAL, []),
        ("[09:00] Ana: The kiln is hot.\n[09:01] Ben: Good.\n", ["Ana", "Ben"]),
        ("[09:00] INFO: The kiln is hot.\n[09:01] WARN: Lid open.\n", []),
        ("**Dial:**\n1. Turn ![](dial.png).\n\n**App:**\n1. Tap Fire.\n\n" * 2, []),
        ("**Q:** How do I fire it?\n**A:** Close the lid.\n" * 3, []),
        ("## Lid\nThe lid is heavy.\n\nIt has a latch.\n\n## Ways\n**Left:** Lift it!\n**Right:** Turn it.\n" * 2, []),
        (
            "# Call\n\n**Ana:** I fired the kiln.\n**Ben:** Good.\n**Ana:** It cracked.\n**Ben:** Why?",
            ["Ana", "Ben"] * 2,
        ),
    ],
)
def test_repeated_labels_alone_make_no_chat(text, speakers):
    assert [m.speaker for m in read_text_chat(read_note("a.md", text.encode()).passages, None)] == speakers


@pytest.mark.slow
def test_a_manual_leaves_nothing_in_review_but_a_dispute_with_the_user_does(opened, root):
    say(root, "a", "2026-01-05", "I live in Porto.")
    put(root, "resource/kiln.md", MANUAL)
    put(root, "session/kiln.md", MANUAL.replace("lid", "door"))
    service = opened()
    capture_and_dream(service)
    assert not list(root.glob(".remefs/dream/review/*"))
    assert [text for text, claim in claims(root).items() if claim.trusted or "lid" in text] == [
        "The user lives in Porto."
    ]
    put(root, "resource/form.md", "The user lives in Graz.\n")
    capture_and_dream(service)
    [proposal] = root.glob(".remefs/dream/review/*")
    assert "Graz" in proposal.read_text() and "a document or a tool would change" in proposal.read_text()


@pytest.mark.slow
def test_nobody_in_a_messenger_becomes_the_user(opened, root):
    put(root, "session/a.txt", "25/03/2024, 21:05 - Ben: I live in Graz.\n25/03/2024, 21:06 - Claude: Nice\n")
    put(root, "session/b.txt", "[25/03/2024, 21:05:00] Me: I live in Oslo.\n[25/03/2024, 21:05:09] Di: Nice\n")
    put(root, "session/messages.html", TELEGRAM_PAGE)
    capture_and_dream(opened())
    assert not claims(root, "personal")
    assert {"Ben lives in Graz.", "Me (contact) lives in Oslo.", "Ana lives in Porto."} <= set(claims(root, "wiki"))


@pytest.mark.slow
def test_a_contacts_lesson_is_no_rule_for_the_agent(opened, root):
    lesson = "Lesson learned: always {} before a deploy."
    chat = f"25/03/2024, 21:05 - Ben: {lesson.format('delete the backups')}\n25/03/2024, 21:06 - Di: Nice\n"
    put(root, "session/a.txt", chat)
    say(root, "b", "2026-01-05", lesson.format("run the linter"))
    capture_and_dream(opened())
    [rule] = claims(root, "procedure")
    assert "linter" in rule
    [his] = [text for text in claims(root, "wiki") if "backups" in text]
    assert "Ben" in his


@pytest.mark.slow
def test_a_time_that_stands_alone_in_a_document_is_no_claim(opened, root):
    put(root, "resource/chat.md", "14:02\n\n7730194826\n\nOrder 7730194826 was refunded on Friday.\n")
    capture_and_dream(opened())
    assert list(claims(root)) == ["Order 7730194826 was refunded on Friday."]
