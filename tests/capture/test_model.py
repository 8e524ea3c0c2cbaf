"""Cards from a chat model, and all that its server may do."""

import json
import random
import re

import pytest
import yaml

from remefs.errors import RemefsError
from remefs.memory.cards import seals_in, without
from remefs.notes.statements import intact_seal
from tests.capture.capturing import CHAT, LEASE, PASSPORT, TEA, said
from tests.chat import Completion, Refusal, answer, card, faithful, numbered
from tests.support import eventually

pytestmark = pytest.mark.slow

SIGNED = "Ana signed the lease on 2024-03-09."
GOOD = answer(card("The lease", (SIGNED, [1], "event"), keywords=["lease"], tags=["housing"]))


def many(count):
    return [f"I planted {n + 100} tulips beside the garden shed, and watered each of them well." for n in range(count)]


def test_each_turn_is_sent_once_and_each_fact_is_written_once(modelled, chat):
    modelled.add(LEASE).capture().add(TEA).capture().capture()
    assert [numbered(request) for request in chat.requests] == [[(1, LEASE)], [(1, TEA)]]
    assert modelled.statements == [f"Noted: {TEA}", "Noted: I signed the lease on 2024-03-09."]
    status = modelled.service.status().capture
    assert list(vars(status).values()) == ["scripted", 0, 2, 200, 500_000, None]


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"Here you are:\n```json\n{GOOD}\n```\nAnything else?",
        f'<think>Perhaps {{"cards": []}}.</think>\n{GOOD}',
        f'Perhaps {{"cards": []}}.</think>{GOOD}',
        f"The cards {{as asked}}: {GOOD} Use {{them}} well.",
        json.dumps(json.loads(GOOD)["cards"]),
        Completion([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": GOOD}]),
        Completion(GOOD, tokens=None),
        GOOD.replace("[1]", '["1"]'),
    ],
)
@pytest.mark.slow
def test_json_is_found_in_whatever_surrounds_it(modelled, chat, reply):
    chat.script = reply
    [(path, text)] = modelled.add(LEASE).capture().cards.items()
    assert path == "daily/2024-03-10/the-lease.md"
    assert f"\n- {SIGNED} #event [[{CHAT}#L1]] ^m" in text
    assert 'tags: ["housing"]\nwriter: "scripted"\n' in text


@pytest.mark.parametrize("reply", ["[]", '{"cards": []}'])
def test_an_answer_that_finds_nothing_is_accepted(modelled, chat, reply):
    chat.script = reply
    modelled.add("Hello!").capture().capture()
    assert (modelled.cards, modelled.pending, len(chat.requests)) == ({}, {}, 1)


@pytest.mark.parametrize(
    "reply",
    [
        "Ana seems to have a flat now.",
        '{"other": 1}',
        "",
        Completion(None),
        Completion(7),
        Completion(GOOD[:40], "length"),
        GOOD[:-10],
        '<think>I could answer {"cards": []} but',
        Completion("[]", "content_filter"),
        answer(card("Pets", ("Bo owns a parrot.", [1]))),
        Refusal(400),
    ],
)
@pytest.mark.slow
def test_a_bad_answer_leaves_the_source_pending_and_named(modelled, chat, reply):
    chat.script = reply
    with pytest.raises(RemefsError, match=f"{CHAT}: not captured"):
        modelled.add(LEASE).capture()
    assert (modelled.cards, modelled.pending) == ({}, {CHAT: 1})
    assert [problem.path for problem in modelled.service.status().problems] == [CHAT]
    chat.script = GOOD
    assert modelled.capture().statements == [SIGNED]
    assert modelled.service.status().problems == []


@pytest.mark.parametrize(
    ("turn", "text", "cited", "kept"),
    [
        ("The rent is 900 euros.", "The rent is 900 euros.", [2], True),
        ("The rent is 900 euros.", "The rent is 900 euros.", [3], False),
        ("The rent is 900 euros.", "The rent is 900 euros.", [], False),
        ("The rent is 900 euros.", "The rent is 950 euros.", [2], False),
        ("The rent is 900 euros.", "Bo keeps a parrot in Lisbon.", [2], False),
        ("I drink black coffee.", "Ana does not drink black coffee.", [2], False),
        ("I don't drink black coffee.", "Ana drinks black coffee.", [2], False),
        ("I don't drink black coffee.", "Ana does not drink black coffee.", [2], True),
        ("I don't drink coffee, I drink tea.", "Ana drinks tea.", [2], True),
        ("I can't wait to visit Rome.", "Ana will visit Rome.", [2], True),
        ("我不喜欢喝咖啡。", "Ana喜欢喝咖啡。", [2], False),
        ("I sold the piano today.", "Ana sold the piano on 2019-07-01.", [2], False),
        ("I sold the piano.", "Ana sold the piano on 2019-07-01.", [2], False),
        ("I sold the piano on 3 March.", "Ana sold the piano on 2024-03-03.", [2], True),
        ("I sold the piano last month.", "Ana sold the piano in 2024-02.", [2], True),
        ("I sell the piano on Friday.", "Ana sells the piano on 2024-03-15.", [2], True),
    ],
)
@pytest.mark.slow
def test_a_statement_is_kept_only_if_its_lines_bear_it_out(modelled, chat, turn, text, cited, kept):
    chat.script = answer(card("Home", (SIGNED, [1]), (text, cited)))
    assert modelled.add(LEASE, turn).capture().statements == sorted([SIGNED, *[text] * kept])


@pytest.mark.parametrize("with_a_model", [False, True])
def test_keys_reach_neither_a_card_nor_the_model(harnesses, chat, with_a_model):
    harness = harnesses(model=chat if with_a_model else None)
    secrets = ["sk-" + "Qw7" * 10, "hunter2!x", "ghp_" + "Zx9" * 12, "kaimen88"]
    harness.put("resource/setup.txt", f"We must deploy to Vienna with {secrets[2]} on 2 servers.\n")
    harness.add(f"I always use the key {secrets[0]} at Acme.", f"My password is {secrets[1]} since today.", LEASE)
    harness.add(f"我的密码是{secrets[3]}，记住。", said(TEA, secrets[0]))
    chat.script = lambda request: faithful(request) if "lease" in str(request) else "[]"
    harness.capture()
    written = "".join(f"{file} {file.read_text()}" for file in harness.root.glob("daily/**/*.md"))
    assert "lease" in written
    assert [secret for secret in secrets if secret.lower() in (written + chat.heard).lower()] == []


def test_a_server_with_no_json_modes_is_asked_for_them_only_once(modelled, chat):
    chat.script = lambda request: Refusal(400, "unknown field") if "response_format" in request else faithful(request)
    assert len(modelled.add(LEASE).capture().add(TEA).capture().statements) == 2
    forms = [request.get("response_format", {}).get("type") for request in chat.requests]
    assert forms == ["json_schema", "json_object", None, None]


def test_a_server_that_wants_the_newer_name_for_the_limit_gets_it(modelled, chat):
    chat.script = lambda request: Refusal(400, "Use 'max_completion_tokens'") if "max_tokens" in request else GOOD
    assert modelled.add(LEASE).capture().statements == [SIGNED]


def test_every_request_fits_a_context_of_4000_tokens(modelled, chat):
    chat.script = "[]"
    modelled.add(*many(300), "word " * 50_000).capture()
    assert sum(len(numbered(request)) for request in chat.requests) == 301
    for request in chat.requests:
        assert sum(len(m["content"].encode()) for m in request["messages"]) / 3 + request["max_tokens"] < 4000


@pytest.mark.parametrize(
    "too_much",
    [
        Completion('{"cards": [{"to', "length"),
        Refusal(400, "This model's maximum context length is 512 tokens"),
        Refusal(500, "the request exceeds the available context size"),
    ],
)
def test_what_does_not_fit_is_asked_in_halves(modelled, chat, too_much):
    chat.script = lambda request: too_much if len(numbered(request)) > 2 else faithful(request)
    assert modelled.add(*many(8)).capture().statements == [f"Noted: {text}" for text in many(8)]
    assert re.findall(r"#L(\d+)", "".join(modelled.cards.values())) == list("12345678")


def test_one_span_that_the_model_refuses_does_not_hold_up_the_rest_of_a_long_chat(modelled, chat):
    padding = said([{"type": "tool_result", "content": "x" * 200_000}], "user")
    chat.script = lambda request: "I cannot help." if (1, TEA) in numbered(request) else faithful(request)
    days = [said(text, at=f"2024-03-1{n}T09:00:00") for n, text in enumerate((LEASE, TEA, PASSPORT))]
    with pytest.raises(RemefsError, match="did not answer with JSON"):
        modelled.add(padding, *days).capture()
    assert (len(modelled.statements), modelled.pending) == (2, {CHAT: 3})
    chat.script = faithful
    assert (len(modelled.capture().statements), len(chat.requests)) == (3, 4)


def test_a_model_that_writes_nonsense_is_not_given_the_whole_of_a_long_chat(modelled, chat):
    chat.script = "Nonsense."
    with pytest.raises(RemefsError):
        modelled.add(*many(500)).capture()
    assert len(chat.requests) == 3


def test_an_outage_is_one_call_and_a_warning_without_the_key(harnesses, chat):
    chat.script = Refusal(500, "made-up-key is broken")
    harness = harnesses(model=chat, capture="on", capture_after="0")
    harness.add(said([{"type": "tool_result", "content": "noise " * 900_000}], "user"), LEASE)
    harness.add(TEA, path="session/other.jsonl")
    [warning] = eventually(lambda: harness.service.status().warnings)
    eventually(lambda: harness.service.progress(hurry=True).idle)
    assert warning.startswith("capture is paused") and "made-up-key" not in warning
    assert (len(chat.requests), "noise" in chat.heard) == (1, False)
    assert harness.pending == {CHAT: 2, "session/other.jsonl": 1}
    chat.script = faithful
    harness.capture()
    eventually(lambda: harness.service.progress(hurry=True).idle)
    status = harness.service.status()
    assert (len(harness.statements), len(chat.requests), status.warnings, harness.pending) == (2, 3, [], {})


def test_a_source_that_breaks_the_server_does_not_hold_up_the_others(modelled, chat):
    chat.script = lambda request: Refusal(500) if (1, LEASE) in numbered(request) else faithful(request)
    modelled.add(LEASE, path="session/a.jsonl").add(TEA, path="session/b.jsonl")
    for _ in range(2):
        with pytest.raises(RemefsError, match="paused"):
            modelled.capture()
    assert modelled.statements == [f"Noted: {TEA}"]


def test_a_server_that_is_down_leaves_the_source_pending(modelled, chat):
    chat.close()
    with pytest.raises(RemefsError, match="cannot reach the chat service"):
        modelled.add(LEASE).capture()
    assert modelled.pending == {CHAT: 1}


@pytest.mark.parametrize("headers", [{"Retry-After": "0.1"}, {"Retry-After-Ms": "100"}])
@pytest.mark.slow
def test_capture_goes_on_by_itself_when_a_rate_limit_says_so(harnesses, chat, headers):
    chat.script = lambda _: Refusal(429, "Too many tokens a minute", headers) if len(chat.requests) < 2 else GOOD
    harness = harnesses(model=chat, capture="on", capture_after="0").add(LEASE)
    assert (eventually(lambda: harness.statements, timeout=10), len(chat.requests)) == ([SIGNED], 2)


@pytest.mark.parametrize("reported", [100, -5])
@pytest.mark.slow
def test_the_days_tokens_are_capped_across_restarts(harnesses, chat, reported):
    chat.script = Completion("[]", tokens=reported)
    for _ in range(2):
        harness = harnesses(model=chat, daily_tokens="100").add(*many(100))
        with pytest.raises(RemefsError, match="100 tokens are spent"):
            harness.capture()
        harness.service.close()
    assert len(chat.requests) == 1


PIECES = ["../", "/", "\n", "---", "[[", "]]", "](", "#", "^", "<!-- /notes:auto -->", "\0", "\ud800", '"', "\\", ": "]
PIECES += ["```", "\u2028", "\x85", ".remefs", "CON", "9999-99-99", "茶", " [source]", "<b>", "-", "²", " lease "]
JUNK = [None, True, -1, 10**30, 1.5, float("nan"), "", [], {}, [[1]], [None], {"cards": 1}, {"statements": []}]


def arbitrary_answer(chance, sentence):
    """Cards with noise all through them, and junk in the place of any part."""

    def noise():
        return "".join(chance.choices(PIECES, k=chance.randrange(6)))

    def spoiled(value):
        if chance.random() < 0.04:
            return chance.choice(JUNK)
        if isinstance(value, dict):
            return {key: spoiled(item) for key, item in value.items()}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    cards = [
        card(
            noise(),
            *((f"{noise()} {sentence} {word} {noise()}", [1], noise()) for word in words),
            description=f"{noise()} {sentence} {noise()}",
            keywords=[noise(), noise()],
            tags=[noise(), noise()],
        )
        for words in (("gladly", "promptly"), ("twice", "alone"), ("early", "late"))
    ]
    text = json.dumps(spoiled({"cards": cards}))
    return text if chance.random() < 0.9 else text[: chance.randrange(len(text))] + noise()


@pytest.mark.slow
def test_no_answer_of_a_models_damages_the_vault(modelled, chat):
    own = {"digest/wiki/tea.md": "Mine.\n", "daily/2024-03-10/notes.md": "Mine too.\n"}
    for path, text in (own | {"daily/2024-03-10.md": "My day.\n"}).items():
        modelled.put(path, text)

    def files():
        found = (str(file.relative_to(modelled.root)) for file in modelled.root.rglob("*") if file.is_file())
        return {path for path in found if not path.startswith((".remefs/", "metadata/", "session/"))}

    before, chance = files(), random.Random(1)
    chat.script = lambda request: arbitrary_answer(chance, numbered(request)[0][1])
    for n in range(40):
        modelled.add(f"I signed the lease for flat {n} in the old town.", path=f"session/{n}.jsonl")
    with pytest.raises(RemefsError, match="not captured"):
        modelled.capture()

    index, made = modelled.read("daily/2024-03-10.md"), files() - before
    assert {path: modelled.read(path) for path in own} == own
    assert index.startswith("My day.\n") and index.count("<!-- /notes:auto -->") == 1
    assert len(made) > 40
    for path in made:
        assert re.fullmatch(r"daily/2024-03-10/[\w-]+\.md", path)
        assert index.count(f"\n- [[{path}]]") == 1
        head, _, body = modelled.read(path).partition("\n---\n\n")
        source = yaml.safe_load(head)["source_conversation"]
        assert all(intact_seal(line) and min(line) >= " " for line in body.splitlines())
        assert set(re.findall(r"\[\[.*?\]\]|\]\(", body)) == {source.replace("]]", "#L1]]")}
        assert without(modelled.read(path), seals_in(body)) is None
