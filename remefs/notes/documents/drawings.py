"""What Word, PowerPoint and Excel share: runs of text, tables, shapes, charts, SmartArt and alt text."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from remefs.notes.documents.cells import shown
from remefs.notes.documents.equations import equation
from remefs.notes.documents.grid import Grid
from remefs.notes.documents.markdown import paragraph, picture, raised
from remefs.notes.documents.numbering import numeral
from remefs.notes.documents.package import Part, outermost, setting

ON = ("1", "true", "on")
FIGURES = ("chart", "relIds", "docPr")
_MARKS = dict.fromkeys(("p", "tab", "ptab", "br", "cr"), " ") | {"noBreakHyphen": "-"}
_UNSEEN = ("Fallback", "moveFrom", "del", "pPr", "rt", "rPh")
_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}


def words(element: Element | None) -> str:
    """With tracked changes accepted, and without hidden text."""
    if element is None or element.tag in _UNSEEN:
        return ""
    if element.tag == "t":
        return element.text or ""
    if element.tag == "oMath":
        return f"${equation(element).strip()}$"
    text = _MARKS.get(element.tag, "") + "".join(map(words, element))
    if element.tag == "r" and (looks := element.find("rPr")) is not None:
        if looks.find("vanish") is not None and setting(looks, "vanish", "1") in ON:
            return ""
        above = setting(looks, "vertAlign") == "superscript" or looks.get("baseline", "0")[:1] not in "0-"
        if above:
            return raised(text)
    return f"{text} " if element.tag == "txbxContent" else text


def shapes(part: Part, parent: Element) -> Iterator[str]:
    """All that is drawn on a slide or a sheet."""
    for each in outermost(parent, "txBody", "tbl", "cNvPr", *FIGURES):
        if each.tag == "txBody":
            yield from _paragraphs(each)
        elif each.tag == "tbl":
            yield from _table(each).lines()
        else:
            yield from figure(part, each)


def figure(part: Part, element: Element) -> Iterator[str]:
    if element.tag == "chart" and (chart := part.linked(element.get("r:id"))):
        yield from _chart(chart.root)
    elif element.tag == "relIds" and (diagram := part.linked(element.get("r:dm"))):
        yield from (paragraph(words(point)) for point in diagram.root.iterfind("ptLst/pt/t/p"))
    else:
        yield picture(element.get("title", ""), element.get("descr", ""))


def _paragraphs(body: Element) -> Iterator[str]:
    counts: dict[int, int] = {}
    for each in body.findall("p"):
        if not (text := words(each).strip()):
            continue
        depth, style = int(setting(each, "pPr", "0", "lvl")), setting(each, "pPr/buAutoNum", name="type")
        counts = {n: count for n, count in counts.items() if n < depth or (n == depth and style)}
        if style:
            counts[depth] = counts.get(depth, int(setting(each, "pPr/buAutoNum", "1", "startAt")) - 1) + 1
            form = "({})" if style.endswith("ParenBoth") else "{})" if style.endswith("ParenR") else "{}."
            text = f"{form.format(numeral(counts[depth], _STYLES.get(style[:7], '')))} {text}"
        yield paragraph(text)


def _table(table: Element) -> Grid:
    grid = Grid()
    for row, cells in enumerate(table.findall("tr")):
        for column, cell in enumerate(cells.findall("tc")):
            if cell.get("hMerge") not in ON and cell.get("vMerge") not in ON:
                grid.put(row, column, words(cell))
                grid.merge(row, column, int(cell.get("rowSpan", 1)), int(cell.get("gridSpan", 1)))
    return grid


def _chart(root: Element) -> Iterator[str]:
    """A line for each point, from the copy of its data that a chart keeps."""
    title = f"Chart {_name(root.find('chart/title'))}".strip()
    axes = filter(None, map(_name, root.iterfind("chart/plotArea/*/title")))
    yield paragraph("; ".join([title, *(f"axis: {axis}" for axis in axes)]))
    data = {each.get("id"): each for each in root.iterfind("chartData/data")}
    rows: dict[tuple[int, str], list[str]] = {}
    for series in outermost(root, "ser", "series"):
        name, source = _name(series.find("tx")), data.get(setting(series, "dataId"), series)
        labels = _points(next(outermost(source, "cat", "xVal", "strDim"), None))
        for n, value in _points(next((each for each in source if each.tag in ("val", "yVal", "numDim")), None)).items():
            rows.setdefault((n, labels.get(n, "")), []).append(f"{name}: {value}" if name else value)
    for (_, label), values in rows.items():
        yield paragraph(f"{title} — {'; '.join(filter(None, [label, *values]))}")


def _name(element: Element | None) -> str:
    return "" if element is None else words(element).strip() or " ".join(v.text or "" for v in element.iter("v"))


def _points(source: Element | None) -> dict[int, str]:
    """Of categories in several levels, the outer ones are given only where they begin."""
    if source is None:
        return {}
    points: dict[int, str] = {}
    for level in list(source.iter("lvl")) or [source]:
        code = level.findtext(".//formatCode") or level.get("formatCode")
        texts = {}
        for point in level.iter("pt"):
            text = point.findtext("v") or point.text or ""
            numeric = code and re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", text)
            texts[int(point.get("idx", 0))] = (
                shown(float(text), point.get("formatCode", code or "")) if numeric else text
            )
        outer = ""
        points = {n: f"{(outer := texts.get(n, outer))} {inner}".strip() for n, inner in points.items()} or texts
    return points
