"""The notes here are model-written."""

import pytest

from remefs.nlp.tasks import says_done
from tests.dream.dreaming import capture_and_dream, claims
from tests.search.test_claims import ONE, TWO, claim
from tests.support import put


@pytest.mark.parametrize(
    ("task", "statement", "is_done"),
    [
        ("Patch the mail relay", "Patched the mail relay.", True),
        ("Patch the mail relay", "The mail relay is patched.", True),
        ("Patch the mail relay", "Finished patching the mail relay.", True),
        ("The user needs to pay the gas bill by Friday.", "The user finally paid the gas bill.", True),
        ("修复登录测试", "登录测试已经修复了。", True),
        ("修复登录测试", "还没修复登录测试。", False),
        ("Patch the mail relay", "Haven't patched the mail relay.", False),
        ("Patch the mail relay", "The mail relay should be patched.", False),
        ("Patch the mail relay", "Agreed to patch the mail relay.", False),
        ("Patch the mail relay", "Patched the web relay.", False),
        ("Patch the mail relay", "The mail relay is overloaded.", False),
        ("Call Mum", "Mum called.", False),
        ("Book the dentist", "Booked a taxi to the dentist.", False),
    ],
)
def test_a_task_is_done_only_if_that_is_said_outright(task, statement, is_done):
    assert says_done(statement, task) == is_done


@pytest.mark.slow
@pytest.mark.parametrize("apart", [False, True], ids=["one dream", "two dreams"])
@pytest.mark.parametrize(("task", "done"), [("Patch the mail relay", "Patched the mail relay.")])
def test_an_item_is_ticked_with_no_model_and_keeps_its_words(opened, root, task, done, apart):
    put(root, "daily/2026-03-01.md", f"- [ ] {task}\n")
    service = opened(embeddings="off")
    if apart:
        capture_and_dream(service)
    put(root, "daily/2026-03-09.md", f"{done}\n")
    capture_and_dream(service)
    capture_and_dream(service)
    assert {text: found.box for text, found in claims(root).items()} == {task: "x", done: ""}


@pytest.mark.slow
def test_a_task_that_comes_up_again_is_open_again(opened, root):
    put(root, "daily/2026-03-01.md", "Patched the mail relay.\n")
    put(root, "daily/2026-03-09.md", "- [ ] Patch the mail relay\n")
    capture_and_dream(opened(embeddings="off"))
    assert claims(root)["Patch the mail relay"].box == " "


@pytest.mark.slow
def test_an_item_and_a_statement_are_never_twins(opened, root):
    lines = claim(1, "Cut the hedge", kind="open-item", box=" ", since=ONE, made=ONE)
    put(root, "digest/personal/items.md", lines + claim(2, "Cut the hedge.", since=TWO, made=TWO))
    put(root, "daily/2026-03-09.md", "I like tea.\n")
    capture_and_dream(opened(embeddings="off"))
    assert {"Cut the hedge", "Cut the hedge."} <= claims(root).keys()
