"""The middleware around the makers' own clients."""

import asyncio
import copy
import json
import subprocess
import sys

import anthropic
import openai
import pytest
import trio

from remefs import Memory
from remefs.middleware import Compact, Recall, Record, wrap, wrap_async
from remefs.transcripts.chats import calls_of, text_of
from tests.client.services import SAID, SIGNATURE, WORDS, ModelService

ASKED = "How are refunds collected?"
APIS = pytest.mark.parametrize("api", ["completions", "responses", "messages"])


@pytest.fixture
def memory(tmp_path):
    with Memory.open(tmp_path / "vault", embeddings="off", capture="manual") as opened:
        opened.write_memory("Refunds are collected from the door.", path="digest/wiki/refunds.md")
        yield opened


@pytest.fixture
def recorded(tmp_path):
    return lambda: [json.loads(line) for line in (tmp_path / "vault/session/a.jsonl").read_text().splitlines()]


@pytest.fixture
def service():
    with ModelService() as server:
        yield server
        server.shutdown()


def resource(api, service, asynchronous=False):
    options = {"api_key": "dummy", "max_retries": 0}
    if api == "messages":
        maker = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
        return maker(base_url=service.url, **options).messages
    client = (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(base_url=f"{service.url}/v1", **options)
    return client.responses if api == "responses" else client.chat.completions


def options(api):
    more = {"messages": {"max_tokens": 99, "system": "Be brief."}, "responses": {"instructions": "Be brief."}}
    return {"model": "m"} | more.get(api, {})


def user(text):
    return {"role": "user", "content": text}


def as_history(api, reply):
    if api == "messages":
        return [{"role": "assistant", "content": reply.content}]
    return reply.output if api == "responses" else [reply.choices[0].message]


def result(api, call, text):
    return {
        "completions": {"role": "tool", "tool_call_id": call, "content": text},
        "responses": {"type": "function_call_output", "call_id": call, "output": text},
        "messages": user([{"type": "tool_result", "tool_use_id": call, "content": text}]),
    }[api]


def texts(messages):
    return [text_of(message) for message in messages]


def read_a_little(stream):
    for event in stream:
        if WORDS[1] in event.model_dump_json():
            break


@APIS
@pytest.mark.parametrize("budget", [100_000, 1200], ids=["whole", "compacted"])
@pytest.mark.slow
def test_a_chat_with_tools_and_thinking_is_taken_by_a_strict_service_and_recorded_once(
    memory, service, recorded, api, budget
):
    chat = wrap(resource(api, service).create, memory, Recall(200), Record(), Compact(budget), session="a")
    history = []
    for n in range(6):
        history.append(user(f"{ASKED} ({n})\n- [ ] Tell the driver"))
        for service.calls in (True, False):
            given = copy.deepcopy(history)
            history += as_history(api, chat(history, **options(api)))
            assert history[: len(given)] == given
            assert json.dumps(service.requests[-1]).count("from the door") == 1
            if service.calls:
                history.append(result(api, f"call{len(service.requests)}", "row " * 150))
    last = json.dumps(service.requests[-1])
    assert ("<earlier-memory>" in last) == (budget == 1200) and len(last) < 4 * budget + 1000
    assert options(api).items() <= service.requests[-1].items()
    assert api != "responses" or service.requests[-1]["input"][-4]["type"] == "reasoning"
    assert [len(calls_of(message)) for message in recorded()] == [0, 1, 0, 0] * 6
    assert "from the door" not in json.dumps(recorded())


@pytest.mark.parametrize("api", ["completions", "messages"])
@pytest.mark.parametrize(
    "thought", ["Hmm. " * 2000, "The password is: hunter2-Xk92mQ7 for root."], ids=["long", "secret"]
)
def test_thinking_goes_back_untouched_though_the_transcripts_copy_is_not(memory, service, api, thought):
    chat, history = wrap(resource(api, service).create, memory, Compact(900)), [user("word " * 700)]
    service.calls, service.thought = True, thought
    for n in (1, 2, 3):
        history += [*as_history(api, chat(history, **options(api))), result(api, f"call{n}", "ok")]
    assert "clipped" in json.dumps(service.requests[-1]) and thought in json.dumps(service.requests[-1]["messages"][-2])


@APIS
@pytest.mark.parametrize("how", ["stream=True", "stream()", "async stream=True", "async stream()"])
def test_a_stream_is_passed_on_and_recorded_as_the_whole_reply_would_be(memory, service, recorded, api, how):
    service.calls, client = True, resource(api, service, "async" in how)
    model, more = (client.stream, options(api)) if "()" in how else (client.create, options(api) | {"stream": True})

    async def read():
        call = wrap_async(model, memory, session="a")(ASKED, **more)
        async with call if "()" in how else await call as stream:
            return [event async for event in stream]

    if "async" in how:
        events = asyncio.run(read())
    else:
        with wrap(model, memory, session="a")(ASKED, **more) as stream:
            events = list(stream)
    assert all(word in str(events) for word in WORDS) and "from the door" in json.dumps(service.requests)
    service.requests.clear()
    wrap(resource(api, service).create, memory, session="b")(ASKED, **options(api))
    whole = json.loads(memory.read("session/b.jsonl", 2))
    assert texts(recorded()) == [ASKED, SAID] and recorded()[1] | {"timestamp": 0} == whole | {"timestamp": 0}


def test_anthropics_stream_helpers_work(memory, service, recorded):
    chat = wrap(resource("messages", service).stream, memory, session="a")
    with chat(messages=[user(ASKED)], **options("messages")) as stream:
        assert list(stream.text_stream) == WORDS
        history = [user(ASKED), *as_history("messages", stream.get_final_message()), user("And then?")]
    with chat(history, **options("messages")) as stream:
        assert next(stream.text_stream) == WORDS[0]
    assert texts(recorded()) == [ASKED, SAID, "And then?", WORDS[0]]


@APIS
@pytest.mark.parametrize("end", ["closed", "dropped", "vault closed", "next call"])
def test_an_abandoned_stream_loses_nothing_that_was_said(memory, service, recorded, api, end):
    chat = wrap(resource(api, service).create, memory, Record(), session="a")
    stream = chat([user(ASKED)], stream=True, **options(api))
    assert texts(recorded()) == [ASKED]
    read_a_little(stream)
    if end == "closed":
        stream.close()
    elif end == "dropped":
        del stream
    elif end == "vault closed":
        memory.close()
    else:
        chat([user(ASKED), {"role": "assistant", "content": "".join(WORDS[:2])}, user("Stop.")], **options(api))
    assert texts(recorded()) == [ASKED, "".join(WORDS[:2]), *(["Stop.", SAID] if end == "next call" else [])]


@pytest.mark.slow
def test_a_stream_that_is_open_when_the_program_ends_is_recorded(tmp_path, recorded):
    program = f"""
from remefs import Memory
from remefs.middleware import Record, wrap
memory = Memory.open({str(tmp_path / "vault")!r}, embeddings="off", capture="manual")
stream = wrap(lambda messages: iter(["One, ", "two"]), memory, Record(), session="a")("Count.")
next(stream)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).stderr == b""
    assert texts(recorded()) == ["Count.", "One, "]


@pytest.mark.parametrize(("api", "events"), [("completions", 6), ("responses", 10), ("messages", 12)])
def test_a_stream_that_breaks_keeps_its_words_and_no_half_of_a_call(memory, service, recorded, api, events):
    service.calls, service.breaks_after = True, events
    stream = wrap(resource(api, service).create, memory, session="a")(ASKED, stream=True, **options(api))
    with pytest.raises(Exception, match="(?i)connection"):
        list(stream)
    assert texts(recorded()) == [ASKED, SAID] and not calls_of(recorded()[1])


def test_a_cancelled_stream_is_recorded(memory, service, recorded):
    chat = wrap_async(resource("completions", service, True).create, memory, session="a")

    async def read():
        with trio.CancelScope() as scope:
            async with await chat(ASKED, stream=True, model="m") as stream:
                async for chunk in stream:
                    if chunk.choices[0].delta.content:
                        scope.cancel()
                        await trio.sleep(0)

    trio.run(read)
    assert texts(recorded()) == [ASKED, WORDS[0]]


def test_a_question_is_not_doubled_when_the_caller_leaves_out_the_reply_that_it_stopped(memory, recorded):
    chat = wrap(lambda messages: iter(WORDS), memory, Record(), session="a")
    next(chat([user("one")]))
    list(chat([user("one"), user("two")]))
    assert texts(recorded()) == ["one", WORDS[0], "two", SAID]


def test_turns_that_the_service_holds_are_not_sent_again(memory, service, recorded):
    chat, service.calls = (
        wrap(resource("responses", service).create, memory, Recall(), Record(), Compact(60), session="a"),
        True,
    )
    parts = [{"type": "input_text", "text": ASKED}, {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}]
    chat(input=[user(parts)], model="m", previous_response_id="resp")
    assert service.requests[0]["input"][0]["content"][:2] == parts
    new = [result("responses", "call1", "row " * 200)]
    assert chat(input=new, model="m", previous_response_id="resp").output_text == SAID
    assert service.requests[1]["input"] == new and texts(recorded()) == [ASKED, SAID, "row " * 200, SAID]


def test_a_window_takes_turns_whatever_the_transcript_holds(memory, service):
    function = {"name": "look", "arguments": "{}"}
    call = {
        "id": "c",
        "type": "function",
        "function": function,
        "extra_content": {"google": {"thought_signature": "s"}},
    }
    calling = {"role": "assistant", "content": None, "tool_calls": [call], "reasoning_content": "Hmm."}
    systems = [{"role": "system", "content": f"Day {n}"} for n in (1, 2)]
    memory.write_memory([*systems, user("Hello."), user("- [ ] Ship it"), calling, user(ASKED)], session="a")
    messages = memory.window("a").messages
    resource("completions", service).create(model="m", messages=messages)
    assert calling in messages and all(words in messages[-1]["content"] for words in (ASKED, "the door", "Ship it"))


def test_geminis_streamed_calls_have_no_index_and_keep_their_signature(memory, service, recorded):
    calls = [{"id": id_, "type": "function", "function": {"name": "look", "arguments": "{}"}} for id_ in "ab"]
    calls[0]["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
    service.events = [{"choices": [{"delta": {"tool_calls": [call]}}]} for call in calls]
    list(wrap(resource("completions", service).create, memory, session="a")(ASKED, model="m", stream=True))
    assert recorded()[1]["tool_calls"] == memory.window("a").messages[1]["tool_calls"] == calls
