"""Screenshots of invented chats, for tests and for the benchmark."""

import io
import re

from PIL import Image, ImageDraw, ImageFont

FONT = "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc"
"""Debian's fonts-wqy-microhei."""
_LIGHT = ("#ededed", ("#ffffff", "#95ec69"), "#111111", "#888888")
_DARK = ("#111111", ("#2c2c2c", "#005c4b"), "#d5d5d5", "#777777")


def screenshot(*messages, dark=False, scale=2, size=(390, 300), gap=22):
    """`size` and `gap` are in points, of `scale` pixels each."""
    back, bubbles, ink, faint = _DARK if dark else _LIGHT
    picture = Image.new("RGB", (size[0] * scale, size[1] * scale), back)
    draw, font, y = ImageDraw.Draw(picture), ImageFont.truetype(FONT, 15 * scale), 14
    for n, message in enumerate(messages):
        lines = [""]
        for word in re.findall(r"[!-~]+ ?|.", message):
            lines += [""] if font.getlength(lines[-1] + word) > 0.62 * picture.width else []
            lines[-1] += word
        width, height = max(map(font.getlength, lines)) / scale + 20, 21 * len(lines) + 14
        x = size[0] - 16 - width if n % 2 else 16
        draw.rounded_rectangle([v * scale for v in (x, y, x + width, y + height)], 8 * scale, bubbles[n % 2])
        for row, line in enumerate(lines):
            draw.text(((x + 10) * scale, (y + 8 + 21 * row) * scale), line, ink, font)
        if n % 3 == 2:
            at = (size[0] / 2 * scale, (y + height + gap / 2) * scale)
            draw.text(at, f"14:{10 + n}", faint, font.font_variant(size=10 * scale), "mm")
        y += height + gap
    return picture


def saved(picture, kind="PNG", **options):
    picture.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()
