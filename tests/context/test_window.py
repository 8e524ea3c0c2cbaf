import json
import random
from pathlib import Path

import pytest

from remefs.context import steps
from remefs.context.window import Replay
from remefs.errors import NotFound, RemefsError
from remefs.transcripts.chats import calls_of, results_of, tool_call, tool_result
from remefs.vault.access import Access
from tests.transcripts import chats
from tests.transcripts.chats import jsonl

pytestmark = pytest.mark.slow


def user(text):
    return {"role": "user", "content": text}


def reply(text):
    return {"role": "assistant", "content": text}


def openai_tools(ids, output, name="read", arguments=None):
    function = {"name": name, "arguments": json.dumps(arguments or {"path": "src/app.py"})}
    calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
    results = [{"role": "tool", "tool_call_id": id_, "content": output} for id_ in ids]
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]


def anthropic_tools(ids, output, name="read", arguments=None):
    calls = [{"type": "tool_use", "id": id_, "name": name, "input": arguments or {"path": "src/app.py"}} for id_ in ids]
    return [reply(calls), user([{"type": "tool_result", "tool_use_id": id_, "content": output} for id_ in ids])]


def long_chat(turns=40, tools=openai_tools):
    messages = [{"role": "system", "content": "Be brief."}, user("My cat is called Miso. Never use tabs.")]
    for n in range(turns):
        messages += [
            user(f"Look at parser bug {n}."),
            *tools([f"a{n}", f"b{n}"], "row\n" * 150),
            reply(f"Fixed bug {n}."),
        ]
    return messages


def assert_sendable(messages, text, budget):
    assert len(json.dumps(messages, ensure_ascii=False).encode()) <= 4 * budget
    assert len(text.encode()) <= 4 * budget
    roles, waiting = [message["role"] for message in messages], set()
    assert roles == sorted(roles, key=lambda role: role != "system")
    for pair in zip(roles, roles[1:], strict=False):
        assert pair != ("tool", "user") and (pair[0] != pair[1] or pair[0] == "tool")
    for message in messages:
        answers = set(results_of(message))
        assert answers <= waiting
        assert answers or not waiting
        waiting = (waiting - answers) | {call.id for call in calls_of(message)}
        assert all(isinstance(call.arguments, dict) for call in calls_of(message))
    assert not waiting


@pytest.mark.parametrize("tools", [openai_tools, anthropic_tools])
@pytest.mark.parametrize("budget", [50, 200, 1000, 4000])
@pytest.mark.slow
def test_any_chat_fits_with_its_calls_answered_and_its_prefix_kept(tools, budget):
    chance, replay, last = random.Random(budget), Replay("session/a.jsonl", budget), None
    for n in range(70):
        words = chance.choice(['a "b"\n', "汉字", "\n## user", "- [ ] task\n"]) * chance.choice([1, 5, 40, 400, 4000])
        run = tools([f"c{n}-{k}" for k in range(chance.choice([1, 1, 3, 12]))], words, arguments={"text": words})
        kinds = [[user(words)], [reply(words)], run, run[:-1], run[1:], [{"role": "system", "content": words}]]
        for message in chance.choices(kinds, (6, 6, 6, 1, 1, 1))[0]:
            replay.take(n + 1, message)
        window = replay.window()
        assert_sendable(window.messages, window.text, budget)
        if last and last.compactions == window.compactions:
            assert window.messages[: last.stable] == last.messages[: last.stable]
        last = window


@pytest.mark.parametrize("tools", [openai_tools, anthropic_tools])
def test_old_turns_become_a_summary_and_old_results_pointers(harnesses, tmp_path, tools):
    harness, messages = harnesses(), [*long_chat(tools=tools), user("What is the name of my cat?")]
    harness("record", session="a", messages=messages)
    window = harness("window", session="a", budget=2500)
    assert_sendable(window["messages"], window["text"], 2500)
    assert window["messages"][0] == messages[0]
    assert all(words in window["messages"][1]["content"] for words in ("Never use tabs.", "Fixed bug", "src/app.py"))
    assert window["messages"][window["stable"] - 3 : window["stable"]] == messages[-4:-1]
    asked, recalled = window["messages"][-1]["content"].split("\n\n<recalled-memory>")
    assert asked == messages[-1]["content"] and "Miso" in recalled and "name of my cat" not in recalled
    line = int(window["text"].split(" bytes: session/a.jsonl#L")[1].split("]")[0])
    assert "row\\n" * 150 in (tmp_path / "vault/session/a.jsonl").read_text().splitlines()[line - 1]


@pytest.mark.slow
def test_a_window_that_followed_appends_equals_one_made_afresh_from_any_encoding(harnesses, tmp_path):
    harness = harnesses()
    for message in long_chat(15):
        harness("record", session="a", messages=[message])
        followed = harness("window", session="a", budget=1500, recall=False)
    text = (tmp_path / "vault/session/a.jsonl").read_text()
    saved = [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"), text[:-1].encode()]
    for n, data in enumerate([*saved, text.encode() + b'{"role": "user", "con']):
        fresh = harnesses({"session/a.jsonl": data}, name=f"other{n}")
        assert fresh("window", session="a", budget=1500, recall=False) == followed


def test_a_line_is_shown_once_it_is_whole_and_an_erased_one_no_longer(harnesses, tmp_path):
    harness = harnesses({"session/a.jsonl": jsonl(user("The code word is walrus.")) + '{"role": "user", "con'})
    assert len(harness("window", session="a", recall=False)["messages"]) == 1
    with (tmp_path / "vault/session/a.jsonl").open("a") as file:
        file.write('tent": "Second."}\n')
    assert harness("window", session="a", recall=False)["messages"] == [user("The code word is walrus.\n\nSecond.")]
    file = tmp_path / "vault/session/a.jsonl"
    file.write_text(file.read_text().replace("Second", "Latter"))
    assert "Latter" in harness("window", session="a")["text"]
    harness.service.erase(None, "walrus")
    assert "walrus" not in harness("window", session="a")["text"]


def test_a_giant_prompt_is_clipped_with_a_pointer_and_keeps_both_ends(harnesses):
    harness = harnesses(
        {"session/a.jsonl": jsonl({"role": "system", "content": "规" * 10**5}, user(f"Start {'x ' * 10**5}end"))}
    )
    window = harness("window", session="a", budget=1000)
    assert_sendable(window["messages"], window["text"], 1000)
    system, asked = (message["content"].split("\n\n<recalled-memory>")[0] for message in window["messages"])
    assert "session/a.jsonl#L1" in system
    assert (asked[:5], "session/a.jsonl#L2" in asked, asked[-3:]) == ("Start", True, "end")


def test_each_agents_transcript_becomes_messages(harnesses):
    call = {"type": "tool_use", "id": "t1", "name": "ls", "input": {}}
    runs = {
        "claude": [
            chats.claude("assistant", [call], "a1"),
            chats.claude("assistant", [call | {"id": "t2"}], "a2"),
            chats.tool_result("LISTING", "r1"),
            *chats.CLAUDE_CODE[1:3],
            chats.CLAUDE_CODE[2],
        ],
        "codex": [
            chats.codex("response_item", type="function_call", call_id="t1", name="ls", arguments="{}"),
            chats.codex("response_item", type="function_call_output", call_id="t1", output="LISTING"),
            *chats.OLDER_CODEX,
        ],
        "openclaw": [
            chats.openclaw("assistant", [{"type": "toolCall", "id": "t1", "name": "ls", "arguments": {}}], "x"),
            {
                "type": "message",
                "message": {"role": "toolResult", "toolCallId": "t1", "content": [chats.text("LISTING")]},
            },
            *chats.OPENCLAW,
        ],
        "reme": [
            reply(
                [call | {"type": "tool_call", "input": "{}"}, {"type": "tool_result", "id": "t1", "output": "LISTING"}]
            ),
            user(chats.ASKED) | {"id": "m2", "name": "Ana Li", "created_at": chats.FIRST, "metadata": {}},
        ],
    }
    harness = harnesses({f"session/agents/{name}.jsonl": jsonl(*records) for name, records in runs.items()})
    for name in runs:
        window = harness("window", session=name, recall=False)
        assert window["text"].count(chats.ASKED) == window["text"].count("LISTING") == 1, name
        assert_sendable([m for m in window["messages"] if m["role"] != "developer"], window["text"], 8000)
        assert {key for message in window["messages"] for key in message} <= {
            "role",
            "content",
            "tool_calls",
            "tool_call_id",
        }


def test_the_open_to_dos_come_last(harnesses):
    plan = {"todos": [{"content": "Write docs", "status": "pending"}, {"content": "Plan", "status": "completed"}]}
    start = [user("- [ ] 买菜\n- [ ] Ship it"), *anthropic_tools(["p"], "ok", "TodoWrite", plan)]
    harness = harnesses(
        {"session/a.jsonl": jsonl(*start, *long_chat(), reply("- [x] Ship it"), user("My cat's name?"))}
    )
    recalled, last = harness("window", session="a", budget=2000)["messages"][-1]["content"].split("<to-do-memory>")
    assert "Miso" in recalled
    assert [line for line in last.splitlines() if line.startswith("-")] == ["- [ ] Write docs", "- [ ] 买菜"]


def test_grants_masks_and_names_hold(harnesses):
    said = jsonl(
        user("Write to ana@example.org."), *openai_tools(["c"], "bo@example.org", arguments={"id": "cy@example.org"})
    )
    config = 'preset = "quiet"\n[presets.quiet]\nmasks = ["email"]\n'
    harness = harnesses({"session/ana/a.jsonl": said, "session/bo/a.jsonl": said, ".remefs/config.toml": config})
    ana = Access(("session/ana",))
    assert "example.org" not in json.dumps([harness("window", ana, session="a"), harness("summary", ana, session="a")])
    for operation in ("window", "summary"):
        with pytest.raises(NotFound):
            harness(operation, ana, session="bo/a")
    for session, why in (("a", "names 2 transcripts"), ("../a", "cannot name a session"), ("b", "no session 'b'")):
        with pytest.raises(RemefsError, match=why):
            harness("window", session=session)


def test_turns_are_captured_as_they_leave_only_when_that_is_asked_for(harnesses, tmp_path):
    harness = harnesses({"session/a.jsonl": jsonl(*long_chat())}, summarize_when_compact="on")
    harness("window", session="a", budget=1000)
    harness("window", Access(write=False), session="a", budget=1000, summarize_when_compact=True)
    assert not list((tmp_path / "vault/daily").rglob("*.md"))
    page = harness.service.tree.find("view/window/budget=1000/a.md").render()
    assert "Fixed bug 39." in page
    assert len(page.encode()) <= 4000
    assert any("Miso" in file.read_text() for file in (tmp_path / "vault/daily").rglob("*.md"))
    assert harness.service.tree.find("view/window/b.md").render().startswith("No window: there is no session 'b'")


@pytest.mark.parametrize(
    "said",
    [
        (
            "Fixed the login bug.",
            "Why is checkout slow?",
            "Next, profile the cart.",
            "Never touch prod.",
            "We chose Redis.",
        ),
        ("已经修好登录问题。", "结账页面为什么很慢？", "下一步分析购物车。", "不要改动生产环境。", "我们决定用缓存。"),
    ],
)
def test_a_summary_sorts_what_was_said(harnesses, said):
    done, in_hand, next_, constraint, decision = said
    messages = [user(constraint), user(decision), *openai_tools(["c"], "ok"), reply(done), user(in_hand), reply(next_)]
    assert harnesses()("summary", messages=messages)["text"] == (
        f"# Done\n- {done}\n# In hand\n- {in_hand}\n# Files\n- src/app.py\n# Next\n- {next_}\n"
        f"# Constraints\n- {constraint}\n# Decisions\n- {decision}\n"
    )


@pytest.mark.slow
def test_facts_that_left_the_window_are_there_when_asked_for(services, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    from windowing.chat import facts, turns
    from windowing.trial import play

    ours, sliding = play(services(), turns(160, facts()[::5], seed=3), 4000)
    assert ours.largest <= 4 * 4000
    assert len(ours.found) >= 19
    assert not sliding.found


def test_the_calls_of_one_reply_are_each_measured_a_few_times(monkeypatch):
    measured, size_of = [], steps.size_of
    monkeypatch.setattr(steps, "size_of", lambda chat: measured.append(size := size_of(chat)) or size)
    calls = [{"role": "assistant", "content": None, "tool_calls": [tool_call(n, "read", {})]} for n in range(200)]
    replay = Replay("session/a.jsonl", 100_000)
    for line, chat in enumerate([*calls, *(tool_result(n, "done") for n in range(200))], 1):
        replay.take(line, chat)
    reply, *results = replay.window().messages
    assert len(calls_of(reply)) == len(results) == 200
    assert sum(measured) < 5 * sum(map(size_of, [reply, *results]))
