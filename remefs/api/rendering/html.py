"""The HTML in a note. Tags that shape text are kept, without their attributes; any other stays as it was typed."""

from bs4 import BeautifulSoup

from remefs.api.rendering import Block
from remefs.patterns import regex

_TAG = regex(r"<(/?)([A-Za-z][A-Za-z0-9-]*)")
_WORDS = {tag: tag for tag in "em strong s u sub sup mark kbd code small ins del q span".split()}
_WORDS |= {"b": "strong", "i": "em", "strike": "s", "tt": "code", "samp": "code", "var": "em", "cite": "em"}
_WORDS |= dict.fromkeys(("a", "font", "abbr", "big", "time", "iframe", "video", "audio"), "span")
_BOXES = {tag: tag for tag in "p ul ol li dl dt dd table thead tbody tfoot tr th td caption blockquote pre".split()}
_BOXES |= {f"h{n}": f"h{n}" for n in range(1, 7)} | {"summary": "h4"}
_BOXES |= dict.fromkeys(("div", "center", "details", "section", "figure", "figcaption", "picture"), "div")
_DEEPEST = 12


def with_html(blocks: list[Block]) -> list[Block]:
    """Siblings, with those between two tags nested. A box may be opened in one paragraph and closed in another."""
    done, opened = list[Block](), list[tuple[str, int]]()
    for block in blocks:
        if block["type"] != "html_inline":
            done.append(block)
        elif (text := block["text"]).startswith("<!--"):
            done.append({"type": "comment", "text": text[4:-3]})
        elif not (tag := _TAG.match(text)):
            done.append({"type": "text", "text": text})
        elif tag[1] and (name := tag[2].lower()) in dict(opened):
            while (last := opened.pop())[0] != name:
                pass
            done[last[1] :] = [_element(name, done[last[1]], done[last[1] + 1 :])]
        else:
            done.append(_alone(name := tag[2].lower(), text))
            is_known = (name in _WORDS or name in _BOXES) and not done[-1].get("scripted")
            if is_known and not tag[1] and not text.endswith("/>") and len(opened) < _DEEPEST:
                opened.append((name, len(done) - 1))
    return done


def _alone(name: str, text: str) -> Block:
    """What a tag is if nothing closes it."""
    element = BeautifulSoup(text, "html.parser").find() if "=" in text else None
    given = {key: str(value) for key, value in element.attrs.items()} if element else {}
    if any(key.startswith("on") for key in given):
        return {"type": "text", "text": text, "scripted": True}
    if name == "br" or (name == "p" and text.endswith("/>")):
        return {"type": "html", "tag": "br"}
    if name in ("img", "iframe", "video", "audio", "source") and "src" in given:
        label = f"{given.get('alt', '')}|{given['width']}" if given.get("width", "").isdigit() else given.get("alt", "")
        return {"type": "image", "to": given["src"], "text": label}
    if name in _BOXES or name in ("hr", "wbr"):
        return {"type": "html", "tag": "hr" if name == "hr" else ""}
    return {"type": "text", "text": text} | ({"to": given["href"]} if name == "a" and "href" in given else {})


def _element(name: str, opening: Block, children: list[Block]) -> Block:
    if opening["type"] == "image":
        return opening
    if "to" in opening:
        return {"type": "link", "to": opening["to"], "children": children}
    if name in ("table", "thead", "tbody", "tfoot", "tr", "ul", "ol", "dl"):
        children = [child for child in children if child["type"] != "break"]
    return {"type": "html", "tag": _WORDS.get(name) or _BOXES[name], "children": children}
