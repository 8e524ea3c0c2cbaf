"""PowerPoint's slides."""

from collections.abc import Iterator

from remefs.notes.documents.drawings import shapes, words
from remefs.notes.documents.markdown import comment
from remefs.notes.documents.package import Package, Part, setting


def read_slides(data: bytes) -> Iterator[str]:
    deck = Package(data).main("presentation")
    authors = {
        author.get("id"): author.get("name", "")
        for part in deck.related("commentAuthors", "authors")
        for author in part.root
    }
    for number, entry in enumerate(deck.root.iterfind("sldIdLst/sldId"), 1):
        yield f"# Slide {number}"
        if slide := deck.linked(entry.get("r:id")):
            yield from shapes(slide, slide.root)
            yield from _notes(slide)
            for each in (each for part in slide.related("comments") for each in part.root.findall("cm")):
                for said in (each, *each.iter("reply")):
                    text = said.findtext("text") or words(said.find("txBody"))
                    yield comment(authors.get(said.get("authorId"), ""), text)


def _notes(slide: Part) -> Iterator[str]:
    for notes in slide.related("notesSlide"):
        for shape in notes.root.iter("sp"):
            if setting(shape, ".//ph", "body", "type") == "body":
                yield from shapes(notes, shape)
