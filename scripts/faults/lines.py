"""Lines that can be told apart by one word, and that show it when they are torn."""

import hashlib
import json
import random
import re
from datetime import datetime

THINGS = """tea coffee kettle garden bicycle violin harbour lantern pepper walnut meadow compass saddle orchard pillow
ladder marble engine ticket window basket candle forest glacier helmet island jacket kitten lemon mirror needle otter
pencil quilt river spoon tunnel umbrella valley wagon 绿茶 花园 火车 图书馆""".split()
_WORD = re.compile(r"\bq[b-q]{11}x\b")


def word(*key: object) -> str:
    """Letters only, and with an ending that no stemmer takes off."""
    digits = hashlib.sha256(repr(key).encode()).hexdigest()[:11]
    return f"q{''.join(chr(ord('b') + int(digit, 16)) for digit in digits)}x"


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def line(mark: str) -> str:
    """All of it follows from its mark."""
    return f"- The {' and the '.join(random.Random(mark).sample(THINGS, 3))} go by {mark} here.\n"


def is_whole(text: str) -> bool:
    return any(text == line(mark) for mark in words_in(text))


def turn(mark: str) -> str:
    """A message of a transcript, of the kind that capture makes a card of and a dream a claim."""
    said = f"Please remember that I always prefer the {random.Random(mark).choice(THINGS)} called {mark}."
    return json.dumps({"role": "user", "content": said, "timestamp": datetime.now().isoformat()[:19]}) + "\n"
