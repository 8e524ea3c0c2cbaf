"""The chat. Its other turns speak of the same people and services as the facts do, and never give an answer."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SERVICES = ("billing", "search", "gateway", "scheduler", "mailer", "importer", "dashboard", "checkout")
_PEOPLE = ("Ines", "Tomas", "Greta", "Farid", "Lina", "Oskar", "Dad", "my mother", "the landlord", "the dentist")
_THINGS = ("port", "timeout", "database", "bucket", "logs", "release", "backup", "queue", "flag", "region", "deploy")
_CHORES = ("birthday card", "Lisbon photos", "Kyoto guidebook", "coffee grinder", "gym bag", "car keys", "tea towels")
_CHINESE_PEOPLE = ("姐姐", "舅舅", "朵朵", "豆豆", "外婆")
_CHINESE_THINGS = ("支付系统", "推荐系统", "订单库", "测试环境", "小程序", "短信", "仓库", "培训", "例会")
_TALK = (
    ("Look at how {service} handles its {thing} in {file}.", "I updated the {thing} handling of {service} in {file}."),
    ("Why does the {service} test for the {thing} fail on my branch?", "A stale fixture. I fixed it in {file}."),
    ("Please tidy the {thing} settings of {service}; ticket {n}.", "I removed two unused {thing} options."),
    (
        "A local copy of {service} used port {n} in that run.",
        "That was a temporary one. Next I will check the {thing}.",
    ),
    ("Can you draft a note to {person} about the {chore}?", "Here is a short note to {person} about the {chore}."),
    ("I spoke to {person} today and forgot to mention the {chore}.", "You could bring up the {chore} next time."),
    ("帮我看看{东西}的日志，工单{n}。", "已经检查了{东西}的日志，没有发现异常。"),
    ("今天和{人}聊了一会儿，说起{东西}的事。", "好的，需要我给{人}写条消息吗？"),
)
_AROUND = ("{fact}", "By the way: {fact} Anyway, back to {service}.", "Before I forget. {fact} Now look at {file}.")
_LEAST_GAP = 100


@dataclass(frozen=True)
class Fact:
    told: str
    asked: str
    answer: str


@dataclass(frozen=True)
class Turn:
    user: dict[str, Any]
    rest: list[dict[str, Any]]
    asks: Fact | None


def facts() -> list[Fact]:
    lines = Path(__file__).with_name("facts.txt").read_text(encoding="utf-8").splitlines()
    return [Fact(*line.split("|")) for line in lines]


def turns(count: int, planted: list[Fact], seed: int) -> Iterator[Turn]:
    """Each fact is told once and asked for once, at least 100 turns later."""
    chance, told, asked = random.Random(seed), dict[int, Fact](), dict[int, Fact]()
    for at, fact in zip(
        chance.sample(range(count - _LEAST_GAP - 2 * len(planted)), len(planted)), planted, strict=True
    ):
        told[at] = fact
    for at, fact in sorted(told.items(), reverse=True):
        asked[chance.choice([n for n in range(at + _LEAST_GAP, count) if n not in told and n not in asked])] = fact
    for n in range(count):
        service, thing = chance.choice(_SERVICES), chance.choice(_THINGS)
        words = {"service": service, "thing": thing, "file": f"src/{service}/{thing}.py", "n": 20000 + n}
        words |= {"person": chance.choice(_PEOPLE), "chore": chance.choice(_CHORES)}
        words |= {"人": chance.choice(_CHINESE_PEOPLE), "东西": chance.choice(_CHINESE_THINGS)}
        said, reply = (text.format_map(words) for text in chance.choice(_TALK))
        if n in told:
            around = chance.choice(_AROUND) if told[n].told.isascii() else "顺便说一下，{fact}我们继续看{东西}。"
            said, reply = around.format_map(words | {"fact": told[n].told}), "Noted."
        elif n in asked:
            said, reply = asked[n].asked, "Here is what I have on that."
        tools = _tools(chance, n, str(words["file"])) if chance.random() < 0.35 else []
        yield Turn({"role": "user", "content": said}, [*tools, {"role": "assistant", "content": reply}], asked.get(n))


def _tools(chance: random.Random, turn: int, file: str) -> list[dict[str, Any]]:
    ids = [f"call_{turn}_{n}" for n in range(chance.choice((1, 1, 1, 2, 3)))]
    function = {"name": "read_file", "arguments": json.dumps({"path": file})}
    calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
    results = []
    for id_ in ids:
        [lines] = chance.choices((25, 100, 400, 2000), (50, 35, 13, 2))
        output = "".join(
            f'INFO {chance.choice(_SERVICES)} {chance.choice(_THINGS)}="ok" row {n}\n' for n in range(lines)
        )
        results.append({"role": "tool", "tool_call_id": id_, "content": output})
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]
