"""PowerPoint's slides."""

import io
from collections.abc import Iterator
from typing import Any

from remefs.notes.documents.markdown import paragraph, table


def read_slides(data: bytes) -> Iterator[str]:
    import pptx

    def read(shapes: Any) -> Iterator[str]:
        for shape in shapes:
            if shape.has_text_frame:
                yield from (paragraph(each.text) for each in shape.text_frame.paragraphs)
            elif getattr(shape, "has_table", False):
                yield from table((cell.text for cell in row.cells) for row in shape.table.rows)
            yield from read(getattr(shape, "shapes", ()))

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        yield f"# Slide {number}"
        yield from read(slide.shapes)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            yield paragraph(slide.notes_slide.notes_text_frame.text)
