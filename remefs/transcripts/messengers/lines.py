"""Chats as text, in which each message starts with a date and a name: WhatsApp's, WeChat's and Telegram's pages."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from remefs.patterns import regex
from remefs.transcripts.messages import MACHINES
from remefs.transcripts.messengers.posts import Post, visible
from remefs.transcripts.messengers.stamps import CLOCK, DATE, STAMP
from remefs.transcripts.messengers.wechat import as_wechat

_STAMP, _NAME = f"(?P<stamp>{STAMP})", r"(?P<name>[^\s#*>|:：-][^\n:：]{0,59}?)"
_SAID = r"(?:(?P<name>[^\n]{1,80}?) ?(?::(?: |$)|：))?"
_WHATSAPP = (rf"\[{_STAMP}\] ?{_SAID}", rf"{_STAMP} [-–] {_SAID}")
_WECHAT = (
    rf"{_NAME} ?\({_STAMP}\)[:：]",
    rf"{_STAMP} +'?{_NAME}'?[:：]? *$",
    rf"{_NAME}(?:\([\w@-]{{1,60}}\))?[:：]?(?: +| *\n){_STAMP} *$",
    rf"{_NAME} +(?P<stamp>{CLOCK}) *$",
)
_HEADS = [(regex(f"^ *{head}", re.IGNORECASE | re.MULTILINE), head in _WECHAT) for head in _WHATSAPP + _WECHAT]
_DAY_RULE = regex(rf"^[—-]{{3,20}} *(?P<day>{DATE}) *[—-]{{3,20}} *$", re.IGNORECASE | re.MULTILINE)
_LOG_LEVEL = regex(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL|CRITICAL)\b")
_PLACEHOLDER = regex(r"<[^<>\n]{1,200}>|null|This message was deleted\.?|You deleted this message\.?")
_EDITED = regex(r" ?\u200e?<This message was edited>$")
_CHINESE = regex("[一-鿿]")
_TITLE_LINES, _START = 8, 2000


def posts_in_text(written: str) -> list[Post]:
    """Empty if it is no such chat. Only lines in the form of the first start a message, so a pasted one stays whole."""
    start = "\n".join([line for line in visible(written[:_START]).split("\n") if line.strip()][:_TITLE_LINES])
    firsts = [(found.start(), n) for n, (head, _) in enumerate(_HEADS) if (found := head.search(start))]
    if not firsts:
        return []
    head, is_wechat = _HEADS[min(firsts)[1]]
    posts = list(_posts(visible(written), head))
    if is_wechat:
        posts = [as_wechat(post) for post in posts] if _takes_turns(posts) else []
    else:
        lines = written.split("\n")
        posts = [_as_whatsapp(post, lines[post.lines[0] - 1]) for post in posts]
    names = [post.name for post in posts if post.name]
    is_a_log = 2 * sum(bool(_LOG_LEVEL.search(name)) for name in names) >= len(names)
    return [] if is_a_log or _is_an_agents(posts) or 4 * len(names) < len(posts) - _TITLE_LINES else posts


def _posts(text: str, head: re.Pattern[str]) -> Iterator[Post]:
    """What stands above the first message is nobody's."""
    marks = sorted((*head.finditer(text), *_DAY_RULE.finditer(text)), key=re.Match.start)
    if not marks:
        return
    if above := text[: marks[0].start()].rstrip():
        yield Post("", "", above, (1, 1 + above.count("\n")))
    line, day = 1 + text.count("\n", 0, marks[0].start()), ""
    for mark, following in itertools.zip_longest(marks, marks[1:]):
        whole = text[mark.start() : following.start() if following else None]
        if mark.re.pattern == _DAY_RULE.pattern:
            day = mark["day"]
            yield Post("", "", whole[len(mark[0]) :], (line, line + whole.rstrip().count("\n")))
        else:
            stamp = f"{day} {mark['stamp']}" if re.fullmatch(CLOCK, mark["stamp"], re.IGNORECASE) else mark["stamp"]
            last = line + whole.rstrip().count("\n")
            yield Post(mark["name"] or "", stamp.strip(), whole[len(mark[0]) :].strip(), (line, last))
        line += whole.count("\n")


def _is_an_agents(posts: list[Post]) -> bool:
    """Whether a script has written down a chat with an assistant. That is for the Markdown reader."""
    names = {post.name.lower() for post in posts if post.name}
    if len(names) > 2 or names.isdisjoint(MACHINES):
        return False
    return "user" in names or ("assistant" in names and re.match(r"\d{4}-", posts[-1].stamp) is not None)


def _takes_turns(posts: list[Post]) -> bool:
    """A diary, a timetable and a log also have lines with a time and a few words."""
    said = [post for post in posts if post.name]
    turns = Counter(post.name for post in said if post.text)
    if turns.total() < max(2, 0.7 * len(said)) or not all(re.search(DATE, post.stamp, re.IGNORECASE) for post in said):
        return False
    in_chinese = any(_CHINESE.search(post.text) for post in said)
    return in_chinese and len(said) < 4 if max(turns.values()) == 1 else in_chinese or len(turns) > 1


def _as_whatsapp(post: Post, line: str) -> Post:
    """An iPhone writes its notices under a name, after a left-to-right mark. Android's may quote a title's colon."""
    is_cut = len(re.findall('["“”„«»]', post.name)) % 2 or len(post.name.split()) > 8
    if post.name and (is_cut or re.match(r"[^\]]*\][^:]*: \u200e", line) or _PLACEHOLDER.fullmatch(post.text)):
        return replace(post, name="", text=f"{post.name}: {post.text}" if is_cut else post.text)
    return replace(post, text=_EDITED.sub("", post.text))
