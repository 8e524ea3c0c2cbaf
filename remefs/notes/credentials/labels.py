"""Secrets that are known by the name that they are given, in settings, code or a sentence."""

import enum
import functools
import itertools
import re
from collections.abc import Iterator

from remefs.notes.credentials.values import Secret, is_stand_in, looks_random
from remefs.patterns import regex


class Label(enum.Enum):
    """How much a name says about its value."""

    NONE = enum.auto()
    HINT = enum.auto()
    """Such as `key`: a secret if it is long and random."""
    TOKEN = enum.auto()
    """A secret unless it is a word."""
    PASSWORD = enum.auto()
    """A secret even if it is a word."""


_STEM = regex(r"(?:pass|pw|secret|token|key|auth|cred)[a-z0-9_-]{0,40}+")
_NAME_BEFORE = regex(r"[A-Za-z0-9_-]{0,60}")
_WORDS = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STAGE = r"(?: (?:prod|production|dev|test|staging|live|old|new|value|base|string|confirmation))?"
_LABELS = (
    (
        Label.NONE,
        r"\b(?:public|pub|primary|foreign|cache|idempotency|partition|sort|page|csrf|session|dedupe?) (?:key|token)$"
        r"(?<!session token)|\b(?:id|ids|name|file|path|dir|url|uri|hash|type|length|size|count|field|arn|ref|chars)$",
    ),
    (
        Label.PASSWORD,
        r"(?:pass ?(?:word|wd|phrase|code)|(?<=\w )(?:pass|pw)|pwd|(?:require|db|user|admin|root|mail|smtp)pass"
        r"|(?:client|app|api|jwt) ?secret"
        rf"|(?:api|secret|access) ?key|(?:api|auth|access|refresh) ?token){_STAGE}$",
    ),
    (
        Label.TOKEN,
        rf"(?:secret|token|\bpass|\bpw|(?:private|signing|encryption|master|license|account|app) ?key){_STAGE}$",
    ),
    (Label.HINT, r"\b(?:key|auth|authorization|credentials?|creds|token|secrets?|password)\b"),
)
_QUOTE = r"(?P<quote>\\{0,7}[\"']|[`“‘「])"
_GAP = r"[ \t]{0,40}+"
_SEPARATOR = regex(
    r"(?:(?P<paired>[\\\"']{0,3},?\s{1,40}[\\\"']{0,3}value[\\\"']{0,3} ?[:=] ?)"
    r"|(?P<call>\\?[\"'], ?(?=\\?[\"']))"
    rf"|[\\\"'*`\]]{{0,8}}+(?:(?:: ?| )(?:str|string|String|&str) (?==))?{_GAP}"
    rf"(?P<sign>=>|[:?.]{{0,3}}=(?!=[ =\"])|::? |:(?!:)|：|\|(?= ))(?:\*\*(?= ))?{_GAP}"
    rf"(?:[|>]-?\r?\n{_GAP}|(?P<below>(?:\r?\n{_GAP}){{1,2}}(?:```\w{{0,9}}\r?\n{_GAP})?)"
    rf"(?=\S{{4,400}}+{_GAP}(?:\r?\n|\Z)))?"
    r"|(?P<tag>>\s{0,40})(?=[^<\s]{1,200}\s{0,40}</)"
    r"|(?P<said>(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}){1,4}?)?(?: (?:is|was)(?: now| still)?| to)(?::\s{1,3}| )"
    r"| (?:for|of|to|on)(?: [\w.@'-]{1,40}){1,4}?:\s{1,3}| ?[是为][:：]? ?|'s | - )"
    r"|(?P<space>[ \t]{1,8}))"
    rf"(?:\*\*(?=\w))?(?:[bur](?=[\"']))?{_QUOTE}?",
    re.ASCII,
)
_CHINESE = regex(
    r"(?:密码|密碼|口令|密钥|密鑰|秘钥|令牌)[*\"']{0,2}[ \t]?(?:已经?|就|还|现在|重新|修|更)?"
    rf"(?P<sign>(?:[是为為]|(?:改|设置?|换|重置)[成为為]了?)[:：]?|[:：=])?\*{{0,2}}\s{{0,3}}{_QUOTE}?"
)
_CLOSERS = {"“": "”", "‘": "’", "「": "」"}
_BARE = regex(r"(?:[!#-&(-\[\]-_a-~]|\\(?![\\nrtu\"'/])|'(?=\w)|[À-ɏ]){1,200}", re.ASCII)
_REST = regex(r"[!#-&(-\[\]-_a-~]*")
_NEXT_FIELD = regex(r"[&;,][A-Za-z_][A-Za-z_-]{1,40}=|</\w+>|\*\*$")
_PHRASE = regex(r"[a-z]{2,20}(?: [a-z]{2,20}){2,11}(?=\r?\n|\Z)")
_CODE = regex(
    r"(?!.*\)\w)[!&*@:$-]{0,2}[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*[(\[<](?:$|[A-Za-z_\"'(\[{*)\]:]|-?\d{1,2}\b).*"
    r"|[&*$]?[A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+\d{0,3})+!?|[(\[{].*|(?:~|\.{1,2})?/[a-z.][\w./-]*|\w+://.*"
    r"|[\^~<>=]{0,2}v?\d+\.[\d.x]+|[&*@:][a-z_]+|[a-z_.]+[)\]][.\[),].*",
    re.ASCII,
)
_WORD = regex(r"_{0,2}[A-Za-z]+(?:[_'/-]{1,2}[A-Za-z]+)*_{0,2}")
_SPELLED = regex(r"[A-Z]?[a-z]{3,}|(?<![a-z])[A-Z]{4,}(?![a-z])")
_NAMES_ONE = regex(r"(?i)pass|pwd|secret|token|(?<![a-z])key|apikey|cred")
_TYPE = regex(r"(?:[A-Z][a-z]+){2,}")
_QUALIFIED = regex(r"(?:PASSWORD|TOKEN|SECRET)_[A-Z0-9_]+")
_MIXED = regex(r"(?=\S{0,40}\d)(?=\S{0,40}[A-Za-z])\S{8}")
_DESCRIBES = regex(r".*(?:ed|ing|ble|al|ive|ly|ry|ent|ant|ous|less|ion)")
_ORDINARY = frozenset(
    "none null nil undefined true false yes no str string bytes text int bool boolean any object optional required "
    "varchar char secretstr await new self this that the a an if it its is in of or and to for not use set get see "
    "your you what which when how please enter type value name user default empty blank wrong incorrect invalid "
    "correct missing unknown same secure strong weak short long simple unique hidden known here there below above "
    "must should will can return lambda function async raise with from just also only then they now always never "
    "expected requires credentials "
    "include omit write read login reset expired changed failed public private random plaintext stored".split()
)
_JOINING = frozenset(
    "a an the of in on at by to for from with without as and or but so if than then that which who when while because "
    "not no too very still now just only also never always being been be is was are were has have had do does will "
    "can i me my we our you your he his she her it its they their this these those every each all any some more "
    "less much most under over via per after before until since about into inside again once "
    "either both something".split()
)
_SPOKEN = regex(r"[A-Za-z]{1,20}(?: [A-Za-z]{1,20}\b){2,11}")
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:T[\d:.+Z-]{2,24})?"
    r"|\d\d?[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{2,4}|\d{4}-(?:\d\d|Q\d)"
)
_VERSION = r"v?\d{1,4}(?:\.\d{1,4}){1,3}(?:[-.]?(?:alpha|beta|rc|dev|a|b)\.?\d{0,3})?"
_AMOUNT = r"[~$€]?(?:\d{1,3}(?:[,_]\d{3}){1,3}|\d{1,4}(?:\.\d{1,6})?[kKM%]|\d{1,4}-(?:bit|byte|character|digit))"
_STANDARD = (
    r"(?i:erc|bep|trc|brc|eip|bip|rfc|iso|ieee|fips|pkcs|sha|aes|rsa|hs|rs|es|ed|utf|base|oauth|saml|uuid|x\.)"
    r"[-#v]?\d{1,5}(?:\.\d)?(?:[-/](?:[a-z]{3,12}|[A-Z]{2,4}(?:-?\d{1,4})?))?"
)
_FACT = regex(f"{_DATE}|{_VERSION}|{_AMOUNT}|{_STANDARD}")
_COUNT_OR_NAME = regex(r"\d{1,7}|[A-Z]{2,5}-\d{1,4}")


@functools.lru_cache(1024)
def label_of(name: str) -> Label:
    words = " ".join(_WORDS.findall(name)).lower()
    return next((label for label, pattern in _LABELS if re.search(pattern, words)), Label.NONE)


def is_secret(label: Label, value: str) -> bool:
    """For a value whose ends are certain, as between quotes."""
    if label is Label.NONE or len(value) < 4 or is_stand_in(value) or value.lower() in _ORDINARY:
        return False
    if label is Label.PASSWORD:
        return not _is_message(value) and not _is_variable(value) and any(map(str.isascii, value))
    if not _BARE.fullmatch(value[:200]) or "://" in value:
        return False
    if label is Label.TOKEN:
        return len(value) >= 6 and (looks_random(value) or not (_WORD.fullmatch(value) or _CODE.fullmatch(value[:200])))
    return len(value) >= 16 and looks_random(value)


def is_fact(name: str, value: str) -> bool:
    """A date, a version, a standard's name or an amount. People do choose such things for passwords."""
    if kind_of(name) == "password":
        return False
    is_token = name.lower().endswith("token") and label_of(name) is Label.TOKEN
    return bool(_FACT.fullmatch(value) or (is_token and _COUNT_OR_NAME.fullmatch(value)))


def is_given_secret(name: str, value: str, *, may_be_word: bool = True) -> bool:
    """For a value that stands in a cell or a field of its own."""
    label = label_of(name[-60:])
    if label is Label.PASSWORD and not may_be_word:
        label = Label.TOKEN
    return is_secret(label, value) and not is_fact(name, value)


def is_listed_secret(name: str, value: str) -> bool:
    """A list of `tokens` or `secrets` often holds pieces of text or names."""
    name = re.sub("[sS]$", "", name)
    return is_given_secret(name, value, may_be_word=kind_of(name) == "password") and (
        label_of(name[-60:]) is Label.PASSWORD or looks_random(value)
    )


def _is_passphrase(words: list[str]) -> bool:
    """Words that make no clause."""
    if len(words) < 3 or not _JOINING.isdisjoint(words) or _NAMES_ONE.search(" ".join(words)):
        return False
    telling = sum(word in _ORDINARY or word.endswith(("ed", "ly", "ing", "ive")) and len(word) > 5 for word in words)
    return telling <= (1 if len(words) > 3 else 0) and not (len(words[0]) > 5 and words[0].endswith(("ed", "ly")))


def _length_of_passphrase(text: str, start: int) -> int:
    spoken = _SPOKEN.match(text, start)
    words = list(itertools.takewhile(lambda word: word not in _JOINING, spoken[0].lower().split() if spoken else ()))
    return len(" ".join(words)) if _is_passphrase(words) else 0


def _is_message(value: str) -> bool:
    """Such as `Enter your password`."""
    if " " not in value or any(map(str.isdigit, value)) or _is_passphrase(value.lower().split()):
        return False
    return bool(_NAMES_ONE.search(value)) or not _ORDINARY.isdisjoint(value.lower().split())


def kind_of(name: str) -> str:
    return "password" if "pass" in name.lower() or "pw" in name.lower() else "token"


def by_label(text: str, lowered: str) -> Iterator[Secret]:
    done = 0
    for stem in _STEM.finditer(lowered):
        if stem.start() >= done and (separator := _SEPARATOR.match(text, stem.end())):
            name = _name_ending(text, stem.end())
            if length := _length_of_secret(name, separator):
                yield Secret(separator.end(), done := separator.end() + length, kind_of(name))
    for separator in () if text.isascii() else _CHINESE.finditer(text):
        value = _quoted(separator) or _bare(text, separator.end())
        label = Label.PASSWORD if separator["quote"] or separator["sign"] else Label.TOKEN
        if separator.start() >= done and value.isascii() and is_secret(label, value) and not _is_code(value, False):
            yield Secret(separator.end(), done := separator.end() + len(value), "password")


def _name_ending(text: str, end: int) -> str:
    backwards = _NAME_BEFORE.match(text[max(end - 60, 0) : end][::-1])
    name = backwards[0][::-1] if backwards else ""
    before = text[max(end - len(name) - 8, 0) : end - len(name)].lower()
    if before.endswith(("api ", "secret ", "access ", "private ", "client ", "license ")):
        return f"{before.split()[-1]} {name}"
    return name[1:] if before.endswith("\\") else name


def _length_of_secret(name: str, separator: re.Match[str]) -> int:
    """Of the value after `separator`, or 0 if it is none."""
    label, text, start = label_of(name), separator.string, separator.end()
    if label is Label.NONE or (name.lower() == "pass" and not (separator["sign"] or separator["tag"])):
        return 0
    is_setting = name.isupper() and separator[0].rstrip("\\\"'") == "="
    is_flag = name.startswith("--") or name == "requirepass"
    is_sql = separator["quote"] == "'" and name.lower() == "password"
    if separator["sign"] == "|" and label is Label.HINT:
        return 0
    if is_setting and label is Label.TOKEN:
        label = Label.PASSWORD
    elif is_setting and label is Label.HINT and _QUALIFIED.fullmatch(name) and _MIXED.match(text, start):
        label = Label.TOKEN
    elif separator["call"] or separator["sign"] == "|" or (separator["space"] and not is_flag and not is_sql):
        label = Label.TOKEN if label is Label.PASSWORD else Label.HINT
    if separator["quote"] and (value := _quoted(separator)):
        is_key = separator["below"] and text.startswith(":", start + len(value) + 1)
        return len(value) if is_secret(label, value) and not (is_key or is_fact(name, value)) else 0
    if separator["below"]:
        return _length_below(name, separator)
    is_said = separator["said"] and not {"is", "was", "is:"}.isdisjoint(separator[0].split())
    is_password = label is Label.PASSWORD and kind_of(name) == "password"
    if is_said and is_password and (length := _length_of_passphrase(text, start)):
        return length
    phrase = _PHRASE.match(text, start) if label is Label.PASSWORD and separator["sign"] else None
    if phrase and is_secret(label, phrase[0]):
        return len(phrase[0])
    is_in_query = text.endswith(("?", "&"), 0, separator.start() - len(name))
    value = _bare(text, start, has_fields=is_in_query or not (is_setting or separator[0] == ": "))
    if not is_secret(label, value) or _is_code(value, is_setting) or is_fact(name, value):
        return 0
    if not _WORD.fullmatch(value) or looks_random(value):
        if separator[0] == ": " and text.startswith(tuple(".,:?"), start + len(value)):
            return len(value) + 1  # In YAML it is part of the value.
        is_prose = (separator["space"] and not is_flag) or separator["said"]
        return 0 if is_prose and not re.search(r"\d|\w[!@#$%^&*]", value) else len(value)
    is_given = is_setting or is_flag or separator["tag"] or separator["paired"]
    return len(value) if is_given or _is_password_word(name, separator, value) else 0


def _length_below(name: str, separator: re.Match[str]) -> int:
    """Of a value that is alone on the next line. That may also be the next key, or the body of an `if`."""
    text, start = separator.string, separator.end()
    value, name_start = _bare(text, start), separator.start() - len(name)
    if text.startswith((":", ","), start + len(value)) or "=" in value.rstrip("=") or _is_code(value, False):
        return 0
    starts_line = not text[max(name_start - 40, 0) : name_start].rpartition("\n")[2].strip()
    is_nested = starts_line and separator["sign"] == ":" and separator["below"].endswith((" ", "\t"))
    is_password = is_nested and kind_of(name) == "password"
    return len(value) if is_given_secret(name, value, may_be_word=is_password) and re.search(r"\w", value) else 0


def _is_code(value: str, is_setting: bool) -> bool:
    if not _CODE.fullmatch(value[:200]) or _is_jumbled(value[:200]):
        return False
    return not is_setting or bool(re.match(r"[~./]|\w+://|(?:os|process|self|settings|config)\.|[a-z_]+\(", value))


def _is_jumbled(value: str) -> bool:
    """Code is made of words, and a generated password that happens to have a bracket or a dot is not."""
    is_mixed = not value.islower() or any(character in "!@#%^" for character in value)
    return len(value) >= 10 and is_mixed and 2 * sum(map(len, _SPELLED.findall(value))) < len(value)


def _is_variable(value: str) -> bool:
    """Such as `DB_PASSWORD`, which says where the secret is."""
    return bool(re.fullmatch(r"(?:[A-Z]{1,20}_){1,6}(?:KEY|TOKEN|SECRET|PASSWORD)", value))


def _is_password_word(name: str, separator: re.Match[str], word: str) -> bool:
    """Whether a bare word after a label is the secret, and no variable, type or next word of a sentence."""
    end = separator.end() + len(word)
    after = separator.string[end : end + 2]
    ends_line = not after.strip(".!") or after[0] in '\r\n\\"' or after.startswith((".\n", ". "))
    if separator["said"]:
        is_odd = len(word) >= 6 and not _DESCRIBES.fullmatch(word) and not _NAMES_ONE.search(word)
        return kind_of(name) == "password" and "is" in separator[0].split() and ends_line and is_odd
    if word.lower().strip("_") in name.lower() or (_NAMES_ONE.search(word) and _TYPE.fullmatch(word)):
        return False
    if separator[0] == "=":
        return after[:1] not in (",", ")")
    if "=" in separator[0]:
        return ends_line and (name.isupper() or not ("_" in word or _NAMES_ONE.search(word)))
    return ends_line or not ("_" in word or _NAMES_ONE.search(word) or after[:1] in (";", ")"))


def _quoted(separator: re.Match[str]) -> str:
    """Empty unless the quote is closed on its line."""
    text, start, quote = separator.string, separator.end(), separator["quote"]
    if not quote:
        return ""
    closer = _CLOSERS.get(quote, quote)
    end = text.find(closer, start, start + 4096)
    while end > 0 and text[end - 1] == "\\" and text[end - 2] != "\\":
        end = text.find(closer, end + 1, start + 4096)
    value = text[start:end] if end > 0 else ""
    return "" if "\n" in value or value[:1] in " ,)" else value


def _bare(text: str, start: int, *, has_fields: bool = False) -> str:
    """Up to a space or the next field, less the punctuation of the sentence or the code around it."""
    if not (found := _BARE.match(text, start)):
        return ""
    value = found[0]
    if has_fields and (field := _NEXT_FIELD.search(value)):
        return value[: field.start()]
    if len(value) >= 200 and looks_random(value) and (rest := _REST.match(text, found.end())):
        return value + rest[0]
    return value if is_stand_in(value) else value.rstrip(".,;:?)]}")
