"""Chooses the reader for a format. Run as a program, it turns the document on standard input into Markdown."""

import os
import sys
from collections.abc import Callable, Iterator

from remefs.errors import Unreadable, cause
from remefs.notes.documents.convert import REFUSED
from remefs.notes.documents.epub import read_epub
from remefs.notes.documents.html import read_html
from remefs.notes.documents.mail import read_mail, read_outlook
from remefs.notes.documents.markdown import paragraph as as_paragraph
from remefs.notes.documents.notebooks import read_notebook
from remefs.notes.documents.opendocument import read_opendocument
from remefs.notes.documents.pdf import read_pdf
from remefs.notes.documents.rtf import read_rtf
from remefs.notes.documents.sheets import read_old_sheets, read_sheets
from remefs.notes.documents.slides import read_slides
from remefs.notes.documents.subtitles import read_substation, read_subtitles
from remefs.notes.documents.word import read_word
from remefs.notes.encoding import decode
from remefs.worker import Worker

_MOST_TEXT = 16 << 20

READERS: dict[str, Callable[[bytes], Iterator[str]]] = {
    "pdf": read_pdf,
    **dict.fromkeys(("docx", "docm", "dotx", "dotm"), read_word),
    **dict.fromkeys(("pptx", "pptm", "ppsx", "potx"), read_slides),
    **dict.fromkeys(("xlsx", "xlsm", "xltx"), read_sheets),
    **dict.fromkeys(("odt", "ods", "odp"), read_opendocument),
    "xls": read_old_sheets,
    "html": read_html,
    "rtf": read_rtf,
    "epub": read_epub,
    "ipynb": read_notebook,
    "srt": read_subtitles,
    "vtt": read_subtitles,
    "ass": read_substation,
    "eml": lambda data: read_mail(data, _read_attached),
    "mbox": lambda data: read_mail(data, _read_attached),
    "msg": lambda data: read_outlook(data, _read_attached),
}


def _read_attached(name: str, data: bytes) -> Iterator[str]:
    ending = name.rpartition(".")[2].lower()
    if ending in ("txt", "md", "csv", "tsv"):
        return map(as_paragraph, decode(data).split("\n" if ending.endswith("sv") else "\n\n"))
    reader = READERS.get({"htm": "html"}.get(ending, ending))
    return reader(data) if reader else iter(())


def limit_memory(memory: int) -> None:
    """macOS refuses the limit, so there a thread watches what is in use."""
    import resource

    def watch() -> float:
        unit = 1 if sys.platform == "darwin" else 1024
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit <= memory:
            return 0.02
        print(_too_much(memory), file=sys.stderr, flush=True)
        os._exit(REFUSED)

    try:
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    except (ValueError, OSError):
        Worker("memory", watch).start()


def _too_much(memory: int) -> str:
    return f"reading it takes over {memory >> 20} MiB of memory"


def main(kind: str, memory: int) -> int:
    limit_memory(memory)
    try:
        data = sys.stdin.buffer.read()
        size = 0
        for paragraph in filter(None, READERS[kind](data)):
            if (size := size + sys.stdout.buffer.write(paragraph.encode(errors="replace") + b"\n\n")) > _MOST_TEXT:
                raise Unreadable(f"it holds over {_MOST_TEXT >> 20} MiB of text")
        return 0
    except Unreadable as error:
        reason = str(error)
    except MemoryError:
        reason = _too_much(memory)
    except ImportError as error:
        reason = f"its reader cannot be loaded ({cause(error)})"
    except Exception as error:  # Each library has errors of its own for a broken file.
        reason = f"not a valid {kind.upper()} file ({cause(error)})"
    print(reason, file=sys.stderr)
    return REFUSED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
