import pytest

from remefs.nlp.lasting import is_work_order, without_pointers
from remefs.nlp.rules.language import RuleLanguage
from tests.dream.dreaming import capture_and_dream, claims, say
from tests.support import put


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("We decided to keep invoices for seven years.", "fact"),
        ("Last week we finally agreed on tabs.", "fact"),
        ("Yesterday I decided not to support the old API.", "fact"),
        ("We raised the limit from 20 to 50 yesterday.", "fact"),
        ("We ship every Thursday.", "fact"),
        ("我们昨天决定了用新的日志格式。", "fact"),
        ("I decided to walk home yesterday.", "event"),
        ("We agreed with the critic last night.", "event"),
        ("Yesterday I switched off the oven and went to bed.", "event"),
        ("We shipped on Thursday.", "event"),
    ],
)
def test_a_decision_or_a_routine_is_no_event(sentence, kind):
    assert RuleLanguage().kinds([sentence]) == [kind]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("See [[Kiln]].", ""),
        ("- See also: [[Kiln|the kiln]], [[Glaze]] and [firing](notes/firing.md)\r", ""),
        ("It holds 40 pots. For more details, see [[Kiln#Size]]. It is old.", "It holds 40 pots. It is old."),
        ("窑很旧。详见[[窑]]。", "窑很旧。"),
        ("See [[Ana]] on Friday at 3.", None),
        ("From the hill you can see [[Porto]].", None),
    ],
)
def test_only_a_bare_pointer_is_dropped(text, left):
    assert without_pointers(text) == (text if left is None else left)


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("Please debug the importer, it hangs on row 12.", True),
        ("请修复导入脚本的第12行。", True),
        ("Fix flaky tests by pinning the seed.", False),
        ("Fix this menu, I am allergic to sesame.", False),
        ("Look into the logs before restarting anything.", False),
        ("Debug is off in production.", False),
        ("OK, fix parse_rows in the importer, it fails with a timeout.", True),
        ("Investigate issue 412.", True),
        ("帮我修复登录问题。", True),
        ("Debug builds go in out/debug.", False),
        ("Refactor in small steps.", False),
        ("Implement new features behind a feature flag.", False),
        ("Fix the root cause rather than the symptom.", False),
        ("Look at CONTRIBUTING.md for the commit format.", False),
        ("Fix the login bug, the staging database is on port 5433.", False),
        ("请重构时保持接口兼容。", False),
        ("请实现这类接口一律加测试。", False),
    ],
)
def test_an_order_for_now_is_told_from_a_rule(sentence, wanted):
    assert is_work_order(sentence) == wanted


def test_an_order_does_not_start_with_a_name():
    assert [RuleLanguage().subject(text) for text in ("Update docs for 2.0.", "Ana updates docs.")] == ["", "Ana"]


def test_a_decision_becomes_a_fact_and_neither_a_pointer_nor_an_order_a_claim(root, opened):
    say(root, "a", "2026-03-02", "Fix the Kiln export, it lost 12 rows last night.", "We chose Vite over webpack.")
    put(root, "resource/pottery.md", "See [[Kiln Manual 2]].\n\nThe Kiln holds 40 pots at 1200 degrees.\n")
    put(root, "daily/2026-03-03.md", "- See also [[Glaze Recipes]].\n- We agreed to close on Mondays. #event\n")
    capture_and_dream(opened())
    assert {text.removeprefix("The user said: "): claim.kind for text, claim in claims(root).items()} == {
        "We chose Vite over webpack.": "fact",
        "The Kiln holds 40 pots at 1200 degrees.": "fact",
        "We agreed to close on Mondays.": "fact",
    }
