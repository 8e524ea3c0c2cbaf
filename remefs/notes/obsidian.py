"""A parser of Markdown as Obsidian writes it. The rules here are those that markdown-it has no plug-in for."""

import re
import time
from collections.abc import Callable
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, newline, strikethrough
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from remefs.patterns import regex

_WIKILINK = regex(r"(!?)\[\[([^\[\]|\n]{1,1000}?)(?:\\?\|([^\[\]\n]{0,1000}))?\]\]")
_CALLOUT = regex(r"\[!([^\]|\n]{1,60})(?:\|[^\]\n]{0,200})?\]([+-]?)[ \t]*(.*)\n?")
_TASK = regex(r"\[([^\d\]\n])\](?:[ \t]+|$)")
_BLOCK_ID = regex(r"(?:^|[ \t]|(?<=\]\]))\^[A-Za-z0-9-]{1,40}[ \t]*$", re.MULTILINE)
_SECONDS = 5
_COMMENT_ENDS = {"%%": "%%", "<!--": "-->"}


def parser() -> MarkdownIt:
    """HTML comes tag by tag, with the Markdown between the tags parsed. A parse may raise `TimeoutError`."""
    md = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")
    md.use(footnote_plugin, move_to_end=False)
    md.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    md.block.ruler.before("table", "comment_block", _comment_block, {"alt": ["paragraph"]})
    md.block.ruler.before("comment_block", "clock", _clock)
    md.inline.ruler.before("text", "clock", _clock)
    md.core.ruler.after("block", "marks", _marks)
    md.inline.ruler.at("newline", _numbered_newline)
    md.inline.ruler.before("link", "comment", _comment)
    md.inline.ruler.at("emphasis", _unspaced(emphasis.tokenize))
    md.inline.ruler.at("strikethrough", _unspaced(strikethrough.tokenize))
    md.inline.ruler.before("emphasis", "highlight", _unspaced(_highlight))
    md.inline.ruler2.before("emphasis", "highlight", _pair_highlights)
    return md.use(wikilinks)


def wikilinks(md: MarkdownIt) -> None:
    md.inline.ruler.before("link", "wikilink", _wikilink)


def _clock(state: StateBlock | StateInline, *_: int) -> bool:
    """Rules look far ahead for a closing mark, so thousands of marks that are never closed would take minutes."""
    if (now := time.thread_time()) > state.env.setdefault("deadline", now + _SECONDS):
        raise TimeoutError
    return False


def _unspaced(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """CommonMark wants a space beside a mark that touches punctuation, but Chinese and Japanese use no spaces."""

    def relaxed(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        before, after = state.src[start - 1 : start].strip(), state.src[state.pos : state.pos + 1].strip()
        if state.src[start] != "_" and any(east_asian_width(char) in ("W", "F") for char in before + after):
            for delimiter in state.delimiters[known:]:
                delimiter.open, delimiter.close = bool(after), bool(before)
        return True

    return relaxed


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not match or not match[2].strip():
        return False
    if not silent:
        token = state.push("embed" if match[1] else "wikilink", "", 0)
        token.meta, token.content = {"to": match[2]}, match[3] or ""
        token.children = state.md.inline.parse(token.content, state.md, state.env, [])
    state.pos = match.end()
    return True


def _numbered_newline(state: StateInline, silent: bool) -> bool:
    """A break says how many lines of the paragraph are before it, since code or a link may hold some too."""
    if (found := newline(state, silent)) and not silent:
        state.tokens[-1].meta["after"] = state.src.count("\n", 0, state.pos)
    return found


def _comment(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("%%", state.pos) or (end := state.src.find("%%", state.pos + 2, state.posMax)) < 0:
        return False
    if not silent:
        state.push("comment", "", 0).content = state.src[state.pos + 2 : end]
    state.pos = end + 2
    return True


def _comment_block(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A comment that starts a line, and may hold empty ones. What follows it on its last line is a paragraph."""
    start = state.bMarks[first] + state.tShift[first]
    opening = next((mark for mark in _COMMENT_ENDS if state.src.startswith(mark, start)), None)
    if not opening or state.is_code_block(first):
        return False
    start, closing = start + len(opening), _COMMENT_ENDS[opening]
    if (end := state.src.find(closing, start, state.eMarks[limit - 1])) < state.eMarks[first]:
        return False
    if not silent:
        last = first + state.src.count("\n", start, end)
        token = state.push("comment", "", 0)
        token.content, token.map, state.line = state.src[start:end], [first, last + 1], last + 1
        if rest := state.src[end + len(closing) : state.eMarks[last]].strip():
            state.tokens += _line("paragraph", "p", rest, last)
    return True


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not state.src.startswith("==", state.pos, state.posMax):
        return False
    run = state.scanDelims(state.pos, True)
    state.push("text", "", 0).content = "=" * run.length
    if run.length == 2:
        state.delimiters.append(Delimiter(ord("="), 0, len(state.tokens) - 1, -1, run.can_open, run.can_close))
    state.pos += run.length
    return True


def _pair_highlights(state: StateInline) -> None:
    for delimiters in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        for opening in delimiters:
            if opening.marker == ord("=") and opening.end >= 0:
                state.tokens[opening.token] = Token("mark_open", "mark", 1)
                state.tokens[delimiters[opening.end].token] = Token("mark_close", "mark", -1)


def _marks(state: StateCore) -> None:
    """Takes block ids, tasks' boxes and callouts' first lines out of the text, before that is parsed."""
    tokens = list[Token]()
    for token in state.tokens:
        if token.type == "inline":
            token.content = _BLOCK_ID.sub("", token.content).rstrip()
            parent = tokens[-2] if len(tokens) > 1 and tokens[-1].type == "paragraph_open" else token
            if parent.type == "list_item_open" and (task := _TASK.match(token.content)):
                parent.meta["done"], token.content = task[1] != " ", token.content[task.end() :]
            elif parent.type == "blockquote_open" and token.map and (callout := _CALLOUT.match(token.content)):
                kind, (first, end) = callout[1].strip().lower(), token.map
                parent.meta |= {"callout": kind, "fold": callout[2]}
                token.content, token.map = token.content[callout.end() :], [first + 1, end]
                tokens[-1].map = token.map
                tokens[-1:-1] = _line("title", "", callout[3] or kind.capitalize(), first)
        tokens.append(token)
    state.tokens = tokens


def _line(kind: str, tag: str, text: str, line: int) -> list[Token]:
    inline = Token("inline", "", 0, map=[line, line + 1], content=text, children=[])
    return [Token(f"{kind}_open", tag, 1, map=inline.map), inline, Token(f"{kind}_close", tag, -1)]
