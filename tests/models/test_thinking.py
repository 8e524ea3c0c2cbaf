"""Models that think before they answer, and what their servers take."""

import pytest

from remefs.models.chat import BadAnswer, ServiceChat, Spent, needs_thinking_off
from remefs.models.endpoint import Endpoint
from tests.chat import ChatServer, Completion, Refusal


@pytest.fixture
def server():
    server = ChatServer()
    yield server
    server.close()


def asker(server, model="scripted"):
    chat = ServiceChat(Endpoint(model, server.environment["LLM_BASE_URL"], "made-up-key"))
    return lambda: chat.ask("Answer in JSON.", "Hello", {}, 1500, Spent())


@pytest.mark.parametrize("cut_off", ["", None, "<think>Let me see", 'Hm.</think>{"a'])
def test_a_model_that_spends_its_limit_on_thought_is_given_room_from_then_on(server, cut_off):
    server.script = lambda request: Completion(cut_off, "length") if request["max_tokens"] < 5000 else "[]"
    ask = asker(server)
    assert (ask(), ask()) == ([], [])
    assert [request.get("reasoning_effort") for request in server.requests] == [None, "low", "low"]


def test_a_model_that_only_ever_thinks_is_paid_once_and_named_as_the_cause(server):
    server.script = Completion("", "length")
    with pytest.raises(BadAnswer, match="thought until it was cut off") as raised:
        asker(server, "deepseek-reasoner")()
    assert (type(raised.value), len(server.requests)) == (BadAnswer, 1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("reasoning_effort", "Unknown parameter: reasoning_effort"),
        ("reasoning_effort", "Bad request"),
        ("max_tokens", "Range of max_tokens should be [1, 8192]"),
        ("max_tokens", "This model's maximum context length is 8192 tokens"),
    ],
)
def test_an_option_that_the_server_refuses_is_left_out_from_then_on(server, option, message):
    server.script = lambda request: Refusal(400, message) if option in request else "[]"
    ask = asker(server, "o4-mini")
    assert ask() == []
    calls = len(server.requests)
    assert (ask(), len(server.requests)) == ([], calls + 1)
    assert server.requests[-1]["response_format"]["type"] == "json_schema"


def test_thinking_is_switched_off_for_a_server_that_demands_it(server):
    demand = Refusal(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    server.script = lambda request: "[]" if request.get("enable_thinking") is False else demand
    ask = asker(server, "qwen3-32b")
    assert (ask(), ask(), len(server.requests)) == ([], [], 3)


@pytest.mark.parametrize(
    ("model", "host", "off"),
    [
        ("Qwen3-32B", "dashscope.invalid", True),
        ("qwen3-235b-a22b-thinking-2507", "dashscope.invalid", False),
        ("qwen3-32b", "127.0.0.1", False),
    ],
)
def test_dashscopes_qwen3_is_told_not_to_think_from_the_first_call(model, host, off):
    assert needs_thinking_off(Endpoint(model, f"https://{host}/v1", "")) is off
