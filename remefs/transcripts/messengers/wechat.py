"""WeChat has no export of its own. These are the tables that programs such as MemoTrace and PyWxDump write."""

import csv
import io
import itertools
import re
from dataclasses import replace

from remefs.patterns import regex
from remefs.transcripts.chats import parsed
from remefs.transcripts.messengers.posts import Post
from remefs.transcripts.turns import field

_TEXT = ("strcontent", "msg", "content", "内容", "消息内容")
_TIME = ("strtime", "createtime", "时间", "发送时间")
_NAME = ("remark", "备注", "nickname", "昵称", "发送人", "发送者", "sender", "talker")
_IS_OWN, _TYPE = ("issender", "issend"), ("typename", "type", "类型", "消息类型")
_OF_A_CHAT = (*_IS_OWN, "发送人", "发送者")
_NOTICES = ("10000", "10002", "系统通知", "系统消息", "system")
_NOT_SAID = regex(r"\[[^\[\]\n]{1,8}\]|.{0,60}撤回了一条消息")
_QUOTE = regex(r"\A「.*?」\n(?:- ){5,}-\n|\n引用[:：].*|\[引用 .*", re.DOTALL)
_HEADER_LINES = 10


def as_wechat(post: Post) -> Post:
    """A reply repeats the message that it answers, which is another's words. Exporters call their own account 我."""
    if _NOT_SAID.fullmatch(post.text) or post.name in _NOTICES:
        return replace(post, name="")
    return replace(post, text=_QUOTE.sub("", post.text), role="user" if post.name == "我" else "")


def posts_in_table(text: str) -> list[Post]:
    """Empty if it is no such table."""
    top = text[:4000].split("\n")[:_HEADER_LINES]
    for (above, line), delimiter in itertools.product(enumerate(top), ",;\t|"):
        columns = [re.sub(r'[\s_"-]', "", name).lower() for name in line.split(delimiter)]
        if all(not set(names).isdisjoint(columns) for names in (_TEXT, _TIME, _OF_A_CHAT)):
            try:
                return _rows(text.split("\n", above + 1)[-1], above + 1, columns, delimiter)
            except csv.Error:
                break
    return []


def _rows(text: str, above: int, columns: list[str], delimiter: str) -> list[Post]:
    reader, posts, first = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), [], above + 1
    for cells in reader:
        if [re.sub(r"[\s_-]", "", cell).lower() for cell in cells] != columns:
            posts.append(_post(dict(zip(columns, cells, strict=False)), (first, above + reader.line_num)))
        first = above + reader.line_num + 1
    return posts


def _post(row: dict[str, str], lines: tuple[int, int]) -> Post:
    def cell(names: tuple[str, ...]) -> str:
        return next((value for name in names if (value := row.get(name, "").strip())), "")

    text, own = cell(_TEXT), cell(_IS_OWN).lower()
    if text.startswith("{") and isinstance(inner := field(parsed(text), "msg"), str):
        text = inner
    if text.startswith(("<msg", "<?xml", "<sysmsg")):  # A picture's or a sticker's keys and addresses.
        text = ""
    is_own = own in ("1", "1.0", "true")
    name = "" if cell(_TYPE) in _NOTICES else cell(_NAME) or ("我" if is_own else "对方" if own else "")
    post = as_wechat(Post(name, cell(_TIME), text, lines))
    return replace(post, role="") if own and not is_own else post
