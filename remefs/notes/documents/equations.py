"""Office's equations, on one line in the manner of LaTeX."""

from xml.etree.ElementTree import Element

from remefs.notes.documents.package import setting

_FORMS = {
    "f": r"\frac{{{num}}}{{{den}}}",
    "sSup": "{e}^{{{sup}}}",
    "sSub": "{e}_{{{sub}}}",
    "sSubSup": "{e}_{{{sub}}}^{{{sup}}}",
    "sPre": "_{{{sub}}}^{{{sup}}}{e}",
    "limLow": "{e}_{{{lim}}}",
    "limUpp": "{e}^{{{lim}}}",
    "func": "{fName} {e}",
    "bar": r"\overline{{{e}}}",
}
_SLOTS = ("e", "num", "den", "sub", "sup", "lim", "fName", "deg")


def equation(element: Element) -> str:
    tag = element.tag
    if tag == "t":
        return element.text or ""
    if tag in ("del", "moveFrom"):
        return ""
    read = [(child.tag, equation(child)) for child in element if not child.tag.endswith("Pr")]
    slots, texts = dict.fromkeys(_SLOTS, "") | dict(read), [text for _, text in read]
    match tag:
        case "f" if setting(element, "fPr/type") == "noBar":
            return rf"{{{slots['num']} \atop {slots['den']}}}"
        case "rad":
            return rf"\sqrt[{slots['deg']}]{{{slots['e']}}}" if slots["deg"] else rf"\sqrt{{{slots['e']}}}"
        case "nary":
            limits = "".join(f"{mark}{{{slots[slot]}}}" for mark, slot in (("_", "sub"), ("^", "sup")) if slots[slot])
            return f"{setting(element, 'naryPr/chr', '∫')}{limits} {slots['e']}"
        case "d":
            inside = setting(element, "dPr/sepChr", "|").join(texts)
            return setting(element, "dPr/begChr", "(") + inside + setting(element, "dPr/endChr", ")")
        case "acc":
            return slots["e"] + setting(element, "accPr/chr", "\u0302")
        case "m" | "eqArr":
            return r" \\ ".join(texts)
        case "mr":
            return " & ".join(texts)
    return _FORMS[tag].format_map(slots) if tag in _FORMS else "".join(texts)
