import contextlib
import json

import openai
import pytest
import trio

from remefs import Memory, NotAllowed, RemefsError
from remefs.middleware import Compact, Layer, Permit, Recall, Record, wrap, wrap_async
from tests.chat import ChatServer, Refusal


@pytest.fixture
def memory(tmp_path):
    with Memory.open(tmp_path / "vault", embeddings="off", capture="manual") as opened:
        opened.write_memory("Refunds are collected from the door.", path="digest/wiki/refunds.md")
        opened.write_memory("Refunds over 500 need the code ibis.", path="staff/refunds.md")
        yield opened


@pytest.fixture
def model():
    with contextlib.closing(ChatServer()) as server:
        server.script = "Noted."
        server.options = {"base_url": server.environment["LLM_BASE_URL"], "api_key": "none", "max_retries": 0}
        server.create = openai.OpenAI(**server.options).chat.completions.create
        yield server


def user(text):
    return {"role": "user", "content": text}


def recorded(memory):
    return [json.loads(line)["content"] for line in memory.read("session/a.jsonl").splitlines()]


def test_recall_is_sent_within_what_is_permitted_and_is_not_recorded(memory, model):
    chat = wrap(model.create, memory, Permit(["digest", "session"]), Recall(), Record(), session="a")
    assert chat("How are refunds collected?", model="m").choices[0].message.content == "Noted."
    assert "from the door" in model.heard and "ibis" not in model.heard
    assert recorded(memory) == ["How are refunds collected?", "Noted."]
    with pytest.raises(NotAllowed):
        wrap(model.create, memory, Permit(write=False), Record())("Hello", model="m")


def test_each_message_is_recorded_once_however_the_chat_is_passed(memory, model):
    chat, history = wrap(model.create, memory, Record(), session="a"), [{"role": "system", "content": "Be brief."}]
    for text in ("one", "two"):
        history.append(user(text))
        model.script = Refusal(500)
        with pytest.raises(openai.APIError):
            chat(history, model="m")
        model.script = "ok"
        history.append(chat(history, model="m").choices[0].message)
    chat([history[0], *history[3:], user("trimmed")], model="m")
    for _ in range(2):
        chat([history[0], user("yes")], model="m")
    assert recorded(memory) == ["Be brief.", "one", "ok", "two", "ok", "trimmed", "ok", "yes", "ok", "yes", "ok"]


@pytest.mark.parametrize("layers", [(Compact(1000),), (Recall(200), Record(), Compact(1000))], ids=["alone", "all"])
@pytest.mark.slow
def test_a_long_chat_stays_within_the_budget_and_loses_nothing(memory, layers):
    sent = []
    chat = wrap(lambda messages: sent.append(messages) or "ok", memory, *layers, session="a")
    history = []
    for text in [
        "My locker code is 4417.",
        *(f"Step {n}: " + "polish the brass " * 9 for n in range(40)),
        "My locker code?",
    ]:
        history.append(user(text))
        history.append({"role": "assistant", "content": chat(history)})
    assert max(len(json.dumps(messages, ensure_ascii=False).encode()) for messages in sent) <= 4000
    assert recorded(memory)[: len(history) - 1] == [message["content"] for message in history[:-1]]
    assert len(layers) == 1 or "4417" in json.dumps(sent[-1])


def test_layers_nest_around_an_async_model(memory, model):
    order = []

    class Mine(Layer):
        def __init__(self, name):
            self.name = name

        def before(self, call):
            order.append(self.name)

        def after(self, call, reply):
            order.append(f"{self.name} {reply['content']}")

    create = openai.AsyncOpenAI(**model.options).chat.completions.create
    chat = wrap_async(create, memory, Mine("outer"), Recall(), Mine("inner"))
    trio.run(lambda: chat("How are refunds collected?", model="m"))
    assert order == ["outer", "inner", "inner Noted.", "outer Noted."] and "from the door" in model.heard


@pytest.mark.parametrize("layer", [Record(), Compact(50)], ids=["record", "compact"])
@pytest.mark.parametrize("restarts", [False, True])
def test_nothing_is_doubled_by_a_restart_a_trim_or_a_changing_system_message(memory, layer, restarts):
    chat, talk, again = None, [], "again " * 40
    for n in range(4):
        if restarts or not chat:
            chat = wrap(lambda messages: f"reply {len(talk)}", memory, layer, session="a")
        talk.append(user(again))
        talk.append({"role": "assistant", "content": chat([{"role": "system", "content": f"Day {n}"}, *talk[-3:]])})
    said, held = [message["content"] for message in talk], recorded(memory)
    assert [text for text in held if not text.startswith("Day")] == (said if layer == Record() else said[:-1])
    assert [text for text in held if text.startswith("Day")] == [f"Day {n}" for n in range(4)]


def test_anthropic_tool_calls_are_recorded_once_by_a_server_that_wraps_for_each_request(memory):
    history = [{"role": "system", "content": "Be brief."}, user("List the files.")]
    for n in "abc":
        reply = {"role": "assistant", "content": [{"type": "tool_use", "id": n, "name": "ls", "input": {}}]}
        wrap(lambda messages, reply=reply: reply | {"stop_reason": "tool_use"}, memory, session="a")(history)
        history += [reply, user([{"type": "tool_result", "tool_use_id": n, "content": "none"}])]
    assert recorded(memory) == [message["content"] for message in history[:-1]]


def test_a_mistake_is_named_before_the_model_is_called(memory, model):
    for words, mistake in {
        "nothing to send": lambda: wrap(model.create, memory)(model="m"),
        "wrap_async": lambda: wrap(lambda messages: trio.sleep(0), memory)("Hi"),
        "not a layer": lambda: wrap(model.create, memory, Recall),
        "cannot name a session": lambda: wrap(model.create, memory, session="../a"),
        "folders is empty": lambda: wrap(model.create, memory, Permit([]), Recall())("Refunds?", model="m"),
        "for a session": lambda: memory.write_memory("Hi", session="a"),
        "NoneType": lambda: memory.write_memory(None),
    }.items():
        with pytest.raises(RemefsError, match=words):
            mistake()
    assert not model.requests and memory.query_memory("refunds", since=None)


def test_a_reply_that_cannot_be_recorded_is_returned_and_recorded_with_the_next(memory, tmp_path):
    chat, obstacle = wrap(lambda messages: "Noted.", memory, Record(), session="a"), tmp_path / "vault/session/a.jsonl"
    obstacle.mkdir(parents=True)
    with pytest.warns(RuntimeWarning, match="could not record this turn"):
        assert chat([user("one")]) == "Noted."
    obstacle.rmdir()
    chat([user("one"), {"role": "assistant", "content": "Noted."}, user("two")])
    assert recorded(memory) == ["one", "Noted.", "two", "Noted."]
