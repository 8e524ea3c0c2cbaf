"""Spreadsheets."""

import io
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from remefs.notes.documents.markdown import paragraph, table


def read_sheets(data: bytes) -> Iterator[str]:
    import openpyxl

    def shown(value: Any) -> str:
        if isinstance(value, datetime) and value.time() == time.min:
            return str(value.date())
        return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)

    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs write the wrong ones.
        yield f"# Sheet {paragraph(sheet.title)}"
        yield from table(map(shown, row) for row in sheet.iter_rows(values_only=True))
