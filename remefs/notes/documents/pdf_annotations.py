"""What people add to a PDF: the answers in its form, and comments."""

import ctypes
from collections.abc import Iterator
from typing import Any


def annotations(page: Any) -> Iterator[str]:
    from pypdfium2 import raw

    for n in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, n)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if not raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW):
            if kind == raw.FPDF_ANNOT_WIDGET:
                yield _field(page.formenv, annotation) if page.formenv else ""
            elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                text, author = (_string(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"Contents", b"T"))
                yield text and (f"Comment by {author}: {text}" if author else f"Comment: {text}")
        raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any) -> str:
    from pypdfium2 import raw

    kind, value = raw.FPDFAnnot_GetFormFieldType(form, widget), _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind == raw.FPDF_FORMFIELD_CHECKBOX:
        value = "checked" if raw.FPDFAnnot_IsChecked(form, widget) else "not checked"
    elif kind == raw.FPDF_FORMFIELD_RADIOBUTTON and not raw.FPDFAnnot_IsChecked(form, widget):
        return ""
    elif kind == raw.FPDF_FORMFIELD_TEXTFIELD:
        if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
            return ""
    elif kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = (n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n))
        value = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen) or value
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    return value and f"{name.rstrip(':') or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)}: {value}"


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace").strip()
