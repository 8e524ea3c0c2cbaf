"""Ways to damage a sample, and to stretch it. A lone surrogate stands for a byte that is not UTF-8."""

import json
import re

TOKENS = [
    *" \t\n\r\0\x0b\x0c\x1c\x85\xa0\u2028\u3000\ufeff\u200b\udcff\udc80.,:;-_=*#%^~`'\"\\/|<>()[]{}&!?@$+",
    *"a1ı İßſK²①٣１一我。，：年月日😀",
    *"[[ ]] ]( %% ~~ ``` --- :: .. ../ %2F %25 \\n \\u \\ud800 \\u0000 <!-- --> <memory> </memory> ^c1 #L1".split(),
    *"0 00 -1 1e999 NaN 9999 0001-01-01 9999-12-31 2024-02-30 1900-01-01 2099-12-31 1999999999 null true".split(),
    *(
        "\r\n",
        "\n\n",
        "\n- ",
        "\n# ",
        "\n---\n",
        "9" * 20,
        "9" * 5000,
        " 999 years ago",
        "明年",
        " #fact",
        "I ",
        "User: ",
        ". A",
    ),
]
VALUES = [
    *(None, True, False, 0, -1, 2, 1.5, 10**11, 10**30, 10**400, float("inf"), float("nan"), -1e18),
    *("", " ", "x", "\n", "\0", "\ud800", "../x", "/x", "a" * 300, "0001-01-01", "9999-12-31T23:59:59-12:00", "user"),
    *([], [[]], [None], [1, 2], ["a", "b", "c"], [{}], {}, {"a": 1}, {"type": []}, {"type": "text", "text": 1}),
]
_PIECE = re.compile(r"\w+|\s+|.", re.DOTALL)


def damaged(samples, rng):
    text = rng.choice(samples)
    for _ in range(rng.choice((1, 1, 2, 3, 6))):
        text = (rng.random() < 0.7 and _with_another_value(text, rng)) or _edited(text, samples, rng)
    return text


def stretched(samples, rng):
    """A function from a size to a text of that size, in which one piece repeats."""
    pieces = _PIECE.findall(rng.choice(samples))
    start = rng.randrange(len(pieces))
    own = "".join(pieces[start : start + rng.choice((1, 2, 3, 5, 10, 40))])
    line = rng.choice(rng.choice(samples).splitlines(keepends=True))
    unit = rng.choice((own, own, line, rng.choice(TOKENS), rng.choice(TOKENS) + rng.choice(TOKENS)))
    before, after = "".join(pieces[:start]), "".join(pieces[start:]) * (rng.random() < 0.7)
    numbered = rng.random() < 0.3  # Or what drops repeats would hide the cost.

    def of_size(size):
        units = (re.sub("[0-9]+", str(n), unit, count=1) if numbered else unit for n in range(size // len(unit) + 1))
        return before + "".join(units) + after

    return of_size, f"{before[-40:]!r} + {unit[:200]!r} * N + {after[:20]!r}"


def _edited(text, samples, rng):
    pieces = _PIECE.findall(text)
    start = rng.randint(0, len(pieces))
    end = start + rng.choice((0, 0, 1, 1, 2, 5, 1000))
    other = _PIECE.findall(rng.choice(samples))
    taken = "".join(other[(at := rng.randrange(len(other))) : at + rng.randint(1, 12)])
    new = rng.choice((rng.choice(TOKENS), rng.choice(TOKENS), taken, "", "".join(pieces[start:end]).upper()))
    return "".join(pieces[:start]) + new + "".join(pieces[end:])


def _with_another_value(text, rng):
    """Still JSON, so that it gets past the first check. None if it was not."""
    lines = text.split("\n")
    n = rng.randrange(len(lines))
    try:
        root = [json.loads(lines[n])]
    except ValueError:
        return None
    places, waiting = [], [root]
    for holder in waiting:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            waiting += [holder[key]] * isinstance(holder[key], dict | list)
    holder, key = rng.choice(places)
    if holder is not root and rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    lines[n] = json.dumps(root[0])
    return "\n".join(lines)
