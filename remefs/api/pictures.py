"""The operation that gives a picture to show."""

import base64
import io
import posixpath

from typing_extensions import TypedDict

from remefs.api.request import Request, no_file
from remefs.errors import NotAllowed, RemefsError
from remefs.vault.folder import ABSENT

_LARGEST, _MOST_PIXELS, _WIDEST = 32 << 20, 50_000_000, 2400
_TYPES = {f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "bmp", "avif")}
_TYPES |= {".jpg": "image/jpeg", ".jfif": "image/jpeg", ".svg": "image/svg+xml"}
_TYPES |= {".tif": "image/tiff", ".tiff": "image/tiff"}


class Picture(TypedDict):
    type: str
    data: str
    """In base64. An SVG is as it was saved, so show it only where its scripts cannot run, as in an `<img>`."""


def picture(request: Request, path: str) -> Picture:
    """A picture of at most 32 MiB. A TIFF comes as a PNG of its first page. None is given while a mask is set."""
    try:
        with request.app.vault.folder.reader(request.path(path)) as file:
            if not (kind := _TYPES.get(posixpath.splitext(path)[1].lower())):
                raise RemefsError(f"{path} is not a picture; call read for its text")
            if request.app.mask:
                raise NotAllowed("this vault has masks, and a picture cannot be masked")
            data = file.read(_LARGEST + 1)
    except ABSENT:
        raise no_file(path) from None
    if len(data) > _LARGEST:
        raise RemefsError(f"{path} is over {_LARGEST >> 20} MiB; open it in the vault's folder")
    if kind == "image/tiff":
        kind, data = "image/png", _as_png(path, data)
    return Picture(type=kind, data=base64.b64encode(data).decode())


def _as_png(path: str, tiff: bytes) -> bytes:
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(tiff), formats=["TIFF"])
        if image.width * image.height > _MOST_PIXELS:
            raise RemefsError(f"{path} has over {_MOST_PIXELS // 10**6} megapixels; open it in the vault's folder")
        shown = image.convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise RemefsError(f"{path} is not a valid picture") from None
    shown.thumbnail((_WIDEST, _WIDEST))
    shown.save(png := io.BytesIO(), "PNG")
    return png.getvalue()
