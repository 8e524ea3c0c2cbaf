"""Markdown as blocks, each with the lines that it came from."""

from typing import Any
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from remefs.api.rendering import Block
from remefs.api.rendering.html import with_html
from remefs.api.rendering.maths import maths
from remefs.notes.obsidian import parser, wikilinks
from remefs.patterns import regex

_NOTE, _DOCUMENT = parser(), parser().disable(["comment", "comment_block", "highlight"])
_PROPERTY = MarkdownIt("zero").use(wikilinks)
_DEEPEST = 19
"""One level further, the parser drops text."""
_OUTSIDE = regex(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_SIZE = regex(r"(?:^|\|)\s{0,9}(\d{1,4})(?:x(\d{1,4}))?\s*$")


def markdown(lines: list[str], first: int, *, document: bool) -> list[Block] | None:
    """None if it is too tangled. In a converted document, `%%` and `==` are only characters."""
    env: dict[str, Any] = {}
    try:
        tokens = (_DOCUMENT if document else _NOTE).parse("\n".join(lines).replace("\r", " "), env)
        return None if _is_deep(tokens) else _Tree(first, env).of(tokens)
    except (RecursionError, TimeoutError):
        return None


def properties(header: list[str]) -> Block:
    """`header` is frontmatter that `read_header` has accepted, with its fences."""
    top = next(n for n, line in enumerate(header) if line.strip()) + 1
    text, rows = "\n".join(header[top:-1]), []
    mapping = yaml.compose(text, Loader=yaml.BaseLoader)

    def line_of(index: int) -> int:
        return top + 1 + text.count("\n", 0, index)

    for key, value in mapping.value if isinstance(mapping, yaml.MappingNode) else ():
        values = []
        for node in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            written = (
                node.value if isinstance(node, yaml.ScalarNode) else text[node.start_mark.index : node.end_mark.index]
            )
            values.append({"type": "value", "children": _Tree(0, {}).of(_PROPERTY.parseInline(written.strip()))})
        start, end = key.start_mark.index, max(key.end_mark.index, value.end_mark.index) - 1
        rows.append(
            {"type": "property", "text": str(key.value), "children": values, "lines": [line_of(start), line_of(end)]}
        )
    return {"type": "properties", "children": rows, "lines": [1, len(header)]}


def plain_lines(lines: list[str], first: int) -> list[Block]:
    return [{"type": "line", "text": line, "lines": [n, n]} for n, line in enumerate(lines, first)]


def _is_deep(tokens: list[Token]) -> bool:
    return any(part.level >= _DEEPEST for token in tokens for part in (token, *(token.children or ())))


class _Tree:
    """Turns one text's tokens into blocks, and keeps count of the line that it is on."""

    def __init__(self, first: int, env: dict[str, Any]) -> None:
        self._first = self._paragraph = self._line = first
        self._footnotes = env.get("footnotes", {})
        self._at_the_end = list[Block]()

    def of(self, tokens: list[Token]) -> list[Block]:
        return self._children(SyntaxTreeNode(tokens)) + self._at_the_end

    def _children(self, node: SyntaxTreeNode) -> list[Block]:
        first = self._line
        blocks = with_html([self._block(child) for child in node.children])
        return _by_line([_placed(block) for block in blocks], first, self._line)

    def _block(self, node: SyntaxTreeNode) -> Block:
        if node.type == "inline":
            self._paragraph = self._line = self._first + (node.map[0] if node.map else 0)
            return {"type": "inline", "children": self._children(node)}
        block: Block = {"type": node.type, "tag": "" if node.hidden else node.tag}
        if node.map:
            block["lines"] = [node.map[0] + self._first, node.map[1] + self._first - 1]
        return block | self._content(node)

    def _content(self, node: SyntaxTreeNode) -> Block:
        match node.type:
            case "softbreak" | "hardbreak":
                before = self._line
                self._line = self._paragraph + node.meta["after"] if "after" in node.meta else before + 1
                return {"type": "break", "next": self._line}
            case "fence" | "code_block":
                first = self._first + (node.map or (0,))[0] + (node.type == "fence")
                return {"type": "code", "children": plain_lines(node.content.removesuffix("\n").split("\n"), first)}
            case "math_inline" | "math_inline_double" | "math_block":
                return {"tag": "div" if node.map else "", "children": [maths(node.content, display=node.markup != "$")]}
            case "wikilink" | "embed":
                return self._inside(node) | {"to": node.meta["to"], "text": node.content}
            case "link":
                return self._inside(node) | {"to": node.attrs["href"]}
            case "image":
                return {"to": node.attrs["src"], "text": node.content}
            case "footnote_ref":
                return {"text": self._footnote(node.meta["id"])}
            case "footnote_reference":
                number = self._footnotes["refs"][":" + node.meta["label"]] + 1
                return self._inside(node) | {"type": "footnote", "text": str(number or node.meta["label"])}
            case "ordered_list":
                return self._inside(node) | {"start": node.attrs.get("start", 1)}
            case "list_item" | "blockquote":
                return self._inside(node) | {
                    key: node.meta[key] for key in ("done", "callout", "fold") if key in node.meta
                }
            case "th" | "td":
                return self._inside(node) | {"align": str(node.attrs.get("style", "")).removeprefix("text-align:")}
            case "text_special":
                return {"type": "text", "text": node.content}
        return self._inside(node) if node.children else {"text": node.content}

    def _inside(self, node: SyntaxTreeNode) -> Block:
        return {"children": self._children(node)}

    def _footnote(self, index: int) -> str:
        if tokens := self._footnotes["list"][index].get("tokens"):  # It is written in place, as ^[words].
            line, children = self._line, self._children(SyntaxTreeNode(tokens))
            self._at_the_end.append({"type": "footnote", "text": str(index + 1), "children": children, "from": line})
        return str(index + 1)


def _placed(block: Block) -> Block:
    """A link or an embed with its address taken apart, as `find_links` does it."""
    if "children" in block and block["type"] == "html":
        block["children"] = list(map(_placed, block["children"]))
    if "to" not in block or block["type"] == "text":
        return block
    to, is_wiki = block.pop("to"), block["type"] in ("wikilink", "embed")
    if block["type"] in ("image", "embed"):
        block.pop("children", None)
        if size := _SIZE.search(block["text"]):
            block |= {"text": block["text"][: size.start()], "width": int(size[1]), "height": size[2] and int(size[2])}
    block["type"] = {"wikilink": "link", "image": "embed"}.get(block["type"], block["type"])
    if not is_wiki and _OUTSIDE.match(to):
        return block | {"url": to}
    written, _, anchor = (part.strip() if is_wiki else unquote(part) for part in to.partition("#"))
    return block | {"written": written, "anchor": anchor, "markdown": not is_wiki}


def _by_line(blocks: list[Block], first: int, last: int) -> list[Block]:
    """If there are breaks among them, the words of each line are one block, so that it can be marked alone."""
    if not any(block["type"] == "break" for block in blocks):
        return blocks
    lines, words = list[Block](), list[Block]()
    for block in blocks:
        if block["type"] == "break":
            lines += [{"type": "words", "tag": "span", "lines": [first, block["next"] - 1], "children": words}, block]
            first, words = block["next"], []
        else:
            words.append(block)
    return [*lines, {"type": "words", "tag": "span", "lines": [first, last], "children": words}]
