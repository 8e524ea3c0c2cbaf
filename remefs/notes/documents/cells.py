"""A cell's value as its number format shows it, in Excel's English."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from remefs.patterns import regex

_TOKEN = regex(r'(?is)"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm|a/p|上午/下午|e[-+]|y+|m+|d+|h+|s+|.')
_CLOCK = regex(r"(?i)y+|m+|d+|h+|s+|\[(?:h+|m+|s+)]")
_CONDITION = regex(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)]")
_COMPARE = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_REGIONAL = regex(r"(?i)mm-dd-yy$|m/d/yy(?: h:mm)?$|yyyy-mm-dd h:mm:ss$|\[\$-(?:f800|x-sysdate)]")
"""Dates that each computer shows in its own way. They are written as in ISO 8601."""
_DIGITS = ("0", "#", "?")
_EPOCH = datetime(1899, 12, 30)
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)

Tokens = tuple[str, ...]


def shown(value: object, code: str) -> str:
    """A value that its format would hide, or cannot show, is written plainly."""
    try:
        if isinstance(value, date | time | timedelta):
            return _moment(value, code) or _plain(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and code != "General":
            return _number(value, code).strip() or _plain(value)
    except (ArithmeticError, ValueError):
        pass
    return _plain(value)


def _plain(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time.min:
        return str(value.date())
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


@lru_cache(1024)
def _sections(code: str) -> list[Tokens]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tuple(tokens) for tokens in sections if "@" not in tokens][:3] or [("General",)]


def _literal(token: str) -> str:
    if token.startswith("["):
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": ""}.get(token[:1], token)


def _section(value: float, sections: list[Tokens]) -> tuple[Tokens, bool]:
    """The section for this value, and whether it needs a minus sign."""
    tests = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(tests):
        for tokens, test in zip(sections, tests, strict=True):
            if not test or _COMPARE[test[1]](value, float(test[2])):
                return tokens, value < 0 and not {"-", "(", "\\-", "\\("} & set(tokens)
        return ("General",), value < 0
    if value < 0 and len(sections) > 1:
        # Text has no colours, so a number that only its red marks as negative gets a sign.
        positive, negative = ("".join(map(_literal, tokens)).strip() for tokens in sections[:2])
        return sections[1], positive == negative
    return sections[2 if value == 0 and len(sections) > 2 else 0], value < 0


def _number(value: float, code: str) -> str:
    tokens, signed = _section(value, _sections(code))
    if any(map(_CLOCK.fullmatch, tokens)):
        span = timedelta(days=value)
        return _moment(
            span if value < 1 or any(t[0] == "[" and _CLOCK.fullmatch(t) for t in tokens) else _EPOCH + span, code
        )
    sign, amount = "-" * signed, Decimal(f"{abs(value):.15g}") * 100 ** tokens.count("%")
    if not any(token in _DIGITS for token in tokens):
        text = "".join(_plain(abs(value)) if token.lower() == "general" else _literal(token) for token in tokens)
        return text and sign + text
    if "/" in tokens and "?" in tokens:
        return sign + _fraction(amount, tokens)
    if mark := next((n for n, token in enumerate(tokens) if token.lower() in ("e+", "e-")), 0):
        whole = sum(token in _DIGITS for token in tokens[: tokens.index(".") if "." in tokens else mark]) or 1
        power = amount.adjusted() // whole * whole if amount else 0
        exponent = ("-" if power < 0 else tokens[mark][1].strip("-")) + _decimal(
            Decimal(abs(power)), tokens[mark + 1 :]
        )
        return f"{sign}{_decimal(amount.scaleb(-power), tokens[:mark])}E{exponent}"
    text = _decimal(amount, tokens).strip()
    return sign + text if re.search("[1-9]", text) else text


def _decimal(amount: Decimal, tokens: Tokens) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    slots = [n for n, token in enumerate(tokens) if token in _DIGITS]
    before, after = [n for n in slots if n < point], [n for n in slots if n > point]
    out, grouped = [_literal(token) for token in tokens], False
    for n, token in enumerate(tokens):
        if token == "," and n and (tokens[n - 1] in _DIGITS or (tokens[n - 1] == "," and not out[n - 1])):
            out[n] = ""
            if before and n < before[-1]:
                grouped = True
            else:
                amount /= 1000
    whole, _, part = f"{amount.quantize(Decimal(1).scaleb(-len(after)), context=_EXACT):f}".partition(".")
    least = next((len(before) - k for k, n in enumerate(before) if tokens[n] == "0"), 0)
    whole = whole.lstrip("0").zfill(least)
    digits = [digit + "," * (grouped and k > 0 and k % 3 == 0) for k, digit in enumerate(reversed(whole))]
    for k, n in enumerate(reversed(before)):
        out[n] = "".join(reversed(digits[k : None if n == before[0] else k + 1]))
    if not before and after:
        out[point] = whole + "."
    for k, n in enumerate(after):
        out[n] = part[k] if tokens[n] == "0" or part[k:].strip("0") else ""
    return "".join(out)


def _fraction(amount: Decimal, tokens: Tokens) -> str:
    text = "".join(map(_literal, tokens))
    if not (form := re.search(r"([#0?,]+ +)?[#0?]+ */ *([#?]+|\d+)", text)):
        raise ValueError(text)
    whole, rest = divmod(Fraction(amount), 1) if form[1] else (0, Fraction(amount))
    if form[2].isdigit():
        over, under = round(rest * int(form[2])), int(form[2])
    else:
        over, under = rest.limit_denominator(10 ** len(form[2]) - 1).as_integer_ratio()
    number = str(whole + over // under) if form[1] and over in (0, under) else f"{whole or ''} {over}/{under}".strip()
    return text[: form.start()] + number + text[form.end() :]


def _moment(value: date | time | timedelta, code: str) -> str:
    tokens = _sections(code)[0]
    fields = [(n, token.lower()) for n, token in enumerate(tokens) if _CLOCK.fullmatch(token)]
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value)
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time.min)
    span = abs(value) if isinstance(value, timedelta) else value - _EPOCH
    fine = next((n for n, _ in fields if tokens[n + 1 : n + 3] == (".", "0")), None)
    places = 0 if fine is None else tokens[fine:].count("0")
    span = timedelta(seconds=round(span.total_seconds(), places))
    at = _EPOCH + span
    if not fields or _REGIONAL.match(code):
        return _plain(at) if fields else ""
    out = [_literal(token) for token in tokens]
    halves = [n for n, token in enumerate(tokens) if token.lower() in ("am/pm", "a/p", "上午/下午")]
    for n in halves:
        out[n] = tokens[n].split("/")[at.hour >= 12]
    kinds, order = [field.strip("[]")[0] for _, field in fields], ""
    for k, (n, field) in enumerate(fields):
        kind, size = kinds[k], len(field.strip("[]"))
        if field[0] == "[":
            number = int(span.total_seconds()) // {"h": 3600, "m": 60, "s": 1}[kind]
        elif kind == "m" and size < 3 and (kinds[k - 1 : k] == ["h"] or kinds[k + 1 : k + 2] == ["s"]):
            number = at.minute
        elif kind in "md" and size > 2:
            out[n] = at.strftime({"m": "%B", "d": "%A"}[kind])[: {3: 3, 5: 1}.get(size)]
            continue
        else:
            hour = (at.hour % 12 or 12) if halves else at.hour
            year = at.year if size > 2 else at.year % 100
            number = {"y": year, "m": at.month, "d": at.day, "h": hour, "s": at.second}[kind]
            order += kind
        out[n] = str(number).zfill(2 if size > 1 else 1)
    if fine is not None:
        out[fine + 2 : fine + 2 + places] = f"{at.microsecond:06}"[:places]
    text = "-" * (isinstance(value, timedelta) and value < timedelta()) + "".join(out).strip()
    # Which number of 03/09/2024 is the month depends on the reader's country.
    unclear = order.startswith(("dmy", "mdy")) and at.month != at.day <= 12
    return f"{text} ({at.date()})" if unclear else text
