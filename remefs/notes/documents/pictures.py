"""Reads pictures and scanned pages. It runs as a program that is kept for one after another, since OCR is slow to load.

A request is a line of JSON with `size` and `pages`, and then so many bytes. The answer is a line of JSON.
"""

import base64
import io
import json
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from remefs.errors import Unreadable, cause
from remefs.notes.documents.convert import MEMORY, SECONDS, reader_environment
from remefs.notes.documents.ocr import WIDEST, read_picture

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PIXELS, MOST_PAGES, TALLEST = 120_000_000, 1000, 50_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_PAGE_PIXELS = 1400
_ICON, _PREVIEW = 200, 768


@dataclass(frozen=True, slots=True)
class Seen:
    text: str
    preview: str = ""
    """Of a picture that has no text and is no icon: a small JPEG with no metadata, in base64."""


class PictureReader:
    """The program's other end. One thread reads, and any may close."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, data: bytes, pages: Sequence[int] = ()) -> Seen:
        """`data` is an image, or a PDF if `pages` are given. Raises `Unreadable` with the cause."""
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-m", "remefs.notes.documents.pictures"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=reader_environment(),
            cwd="/",
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.writelines([json.dumps({"size": len(data), "pages": pages}).encode(), b"\n", data])
            process.stdin.flush()
            answer = json.loads(process.stdout.readline())
        except (OSError, ValueError):
            self.close()
            is_slow = process.returncode == -signal.SIGPROF
            reason = f"reading it takes over {SECONDS} s" if is_slow else "its reader crashed, or ran out of memory"
            raise Unreadable(reason) from None
        if "problem" in answer:
            raise Unreadable(answer["problem"])
        return Seen(**answer)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()


def _of_image(data: bytes) -> Seen:
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = MOST_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.format == "TIFF" and (count := getattr(image, "n_frames", 1)) > 1:
            _refuse_many(count)
            return Seen("\n\n".join(_paged((n + 1, _frame(image, n)) for n in range(count))))
        picture = _frame(image, 0)
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise Unreadable(f"a picture of over {MOST_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise Unreadable("not a valid picture") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise Unreadable(f"not a valid picture ({cause(error)})") from None
    if (paragraphs := _read(picture)) or min(picture.size) < _ICON:
        return Seen("\n\n".join(paragraphs))
    picture.thumbnail((_PREVIEW, _PREVIEW))
    picture.info.clear()
    picture.save(preview := io.BytesIO(), "JPEG")
    return Seen("", base64.b64encode(preview.getvalue()).decode())


def _frame(image: "Image", number: int) -> "Image":
    """As a viewer shows it."""
    from PIL import Image, ImageOps, ImageStat

    image.seek(number)
    image.draft("RGB", (WIDEST, WIDEST))
    frame = ImageOps.exif_transpose(image)
    if frame.mode.startswith("I"):  # 16 bits of grey would be clipped to white.
        frame = frame.convert("I").point(lambda value: value / 257)
    if not frame.has_transparency_data:
        return frame.convert("RGB")
    frame = frame.convert("RGBA")
    alpha = frame.getchannel("A")
    is_pale = alpha.getbbox() and ImageStat.Stat(frame.convert("L"), alpha).mean[0] > 127
    back = Image.new("RGB", frame.size, "black" if is_pale else "white")
    back.paste(frame, mask=alpha)
    return back


def _of_scans(data: bytes, numbers: list[int]) -> Seen:
    import pypdfium2

    _refuse_many(len(numbers))
    document = pypdfium2.PdfDocument(data)

    def rendered(number: int) -> "Image":
        page = document[number - 1]
        scale = min(_PAGE_PIXELS / min(page.get_size()), 10 * _PAGE_PIXELS / max(page.get_size()))
        picture: Image = page.render(scale=scale).to_pil().convert("RGB")
        page.close()
        return picture

    return Seen("\n\n".join(_paged((number, rendered(number)) for number in numbers)))


def _paged(pages: Iterator[tuple[int, "Image"]]) -> Iterator[str]:
    for number, picture in pages:
        if paragraphs := _read(picture):
            yield from (f"# Page {number}", *paragraphs)
        _start_the_clock()


def _read(picture: "Image") -> list[str]:
    if picture.height * min(1, WIDEST / picture.width) > TALLEST:
        raise Unreadable(f"a picture over {TALLEST:,} pixels tall")
    return read_picture(picture, _start_the_clock)


def _refuse_many(pages: int) -> None:
    if pages > MOST_PAGES:
        raise Unreadable(f"a scan of over {MOST_PAGES} pages")


def _start_the_clock() -> None:
    """It counts time on the processor, since on a busy machine this program is the one that waits."""
    signal.setitimer(signal.ITIMER_PROF, SECONDS)


def main() -> None:
    os.nice(10)
    from remefs.notes.documents.readers import limit_memory  # Only this process pays for the readers.

    limit_memory(MEMORY)
    answers, sys.stdout = sys.stdout, sys.stderr
    while line := sys.stdin.buffer.readline():
        _start_the_clock()
        request = json.loads(line)
        data = sys.stdin.buffer.read(request["size"])
        try:
            seen = _of_scans(data, request["pages"]) if request["pages"] else _of_image(data)
            answer = {"text": seen.text, "preview": seen.preview}
        except MemoryError:
            answer = {"problem": f"reading it takes over {MEMORY >> 20} MiB of memory"}
        except Unreadable as error:
            answer = {"problem": str(error)}
        except Exception as error:  # Each library has errors of its own.
            answer = {"problem": f"its reader failed ({cause(error)})"}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
