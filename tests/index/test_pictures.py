import base64
import contextlib
import io
import json
import struct
import subprocess
import sys
import zlib

import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont

from remefs import Memory
from remefs.errors import Unreadable
from remefs.notes.documents.ocr import Line, paragraphs_of
from remefs.notes.documents.pictures import PictureReader
from remefs.sync.replica import SyncOptions
from remefs.transcripts.pictures import pictures_in
from remefs.transcripts.reading import used_of
from tests.chat import ChatServer, Refusal
from tests.notes import papers
from tests.notes.screens import FONT, saved, screenshot
from tests.search.asking import ask, fill, found, problems
from tests.support import eventually

slow = pytest.mark.slow
ORDER = "Order 8231557 arrived on Monday with a cracked lid."


def small(*messages, **options):
    return screenshot(*messages, scale=1, size=(390, 140), **options)


def photo(colour="teal"):
    ImageDraw.Draw(picture := Image.new("RGB", (240, 240), "skyblue")).rectangle((0, 150, 240, 240), colour)
    return saved(picture, "JPEG")


def settled(service):
    eventually(lambda: service.progress(hurry=True).idle, 100)
    return service


def holding(root, words):
    return [str(file) for file in root.rglob("*") if file.is_file() and words.encode() in file.read_bytes()]


def sent(picture, text="Look at this."):
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(picture).decode()}
    return {"role": "user", "content": [{"type": "text", "text": text}, {"type": "image", "source": source}]}


@pytest.fixture(scope="module")
def reader():
    with contextlib.closing(PictureReader()) as reader:
        yield reader


@pytest.fixture
def reads(monkeypatch):
    """The pictures that OCR is given."""
    given, read = [], PictureReader.read
    monkeypatch.setattr(PictureReader, "read", lambda self, data, pages: given.append(data) or read(self, data, pages))
    return given


@slow
@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "GIF", "BMP", "TIFF"])
def test_each_format_is_read_in_whole_sentences(reader, kind):
    assert reader.read(saved(small(ORDER), kind)).text == ORDER


@slow
def test_dark_chinese_turned_transparent_and_deep_pictures_read_as_they_show(reader):
    chinese = "订单20260318774的茶壶盖子裂了，我想申请退款。"
    assert reader.read(saved(small(chinese, dark=True))).text == chinese
    (exif := Image.Exif())[0x0112] = 6
    assert reader.read(saved(small(ORDER).rotate(90, expand=True), "JPEG", exif=exif)).text == ORDER
    assert (
        reader.read(saved(small(ORDER).convert("L").convert("I").point(lambda v: v * 257).convert("I;16"))).text
        == ORDER
    )
    for ink in ("black", "white"):
        ImageDraw.Draw(clear := Image.new("RGBA", (200, 60))).text((9, 9), "Walrus", ink, ImageFont.truetype(FONT, 30))
        assert reader.read(saved(clear)).text == "Walrus"


@slow
def test_small_print_and_a_scan_that_is_upside_down_or_sideways_are_read(reader):
    draw = ImageDraw.Draw(desktop := Image.new("RGB", (1920, 120), "white"))
    for n in range(3):
        words = f"Invoice 77{n}120 was paid to Zanzibar Holdings on Friday and the receipt"
        draw.text((50, 50 + 18 * n), words, "#333", ImageFont.truetype(FONT, 12))
    assert reader.read(saved(desktop)).text.count("Zanzibar Holdings") == 3
    for angle in (90, 180, 270):
        assert "Order 8231557 arrived" in reader.read(saved(small(ORDER).rotate(angle, expand=True))).text


@slow
def test_a_tall_screenshot_gives_each_message_once(reader):
    messages = [f"Parcel {4100 + n} left" for n in range(12)]
    text = reader.read(saved(screenshot(*messages, scale=1, size=(240, 1800), gap=110))).text
    assert [line for line in text.split("\n\n") if "Parcel" in line] == messages


@slow
def test_a_huge_or_broken_picture_is_refused(reader):
    whole = saved(small(ORDER))
    header = b"IHDR" + struct.pack(">II", 40_000, 40_000) + whole[24:29]
    huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    for data, reason in ((huge, "over 120 megapixels"), (whole[:900], "not a valid picture"), (b"", "not a valid")):
        with pytest.raises(Unreadable, match=reason):
            reader.read(data)


def test_columns_stay_apart_and_the_cells_of_a_row_come_together():
    columns = [("Never store", 0, 0), ("Feed the", 300, 0), ("diesel here.", 0, 22), ("hens daily.", 300, 22)]
    lines = [Line(text, x, y, x + 250, y + 20) for text, x, y in columns]
    lines += [Line("12.50", 300, 99, 350, 119), Line("Total", 0, 100, 50, 120)]
    assert paragraphs_of(lines) == ["Never store diesel here.", "Feed the hens daily.", "Total 12.50"]


@slow
def test_a_buyers_screenshot_is_found_in_her_space_alone_and_is_a_claims_evidence(tmp_path):
    with Memory.open(root := tmp_path / "vault", embeddings="off", dream="off") as shop:
        ana, ben = shop.space("shop").space("ana"), shop.space("shop").space("ben")
        for buyer in (ana, ben):
            buyer.write_memory([{"role": "user", "content": "Hello."}])
        fill(root, {"spaces/shop/spaces/ana/resource/chat.PNG": saved(small(ORDER))})
        assert subprocess.run([sys.executable, "-m", "remefs", "wait", "--vault", root]).returncode == 0
        assert "resource/chat.PNG" in [hit.path for hit in ana.query_memory("8231557")]
        assert not [hit for memory in (ben, shop.space("shop")) for hit in memory.query_memory("8231557")]
        ana.compact_memory()
    kept = holding(root, "8231557")
    assert all("/spaces/ana/" in file or "/metadata/" in file or "/.remefs/local/" in file for file in kept)
    notes = "".join(file.read_text() for file in root.glob("spaces/shop/spaces/ana/digest/**/*.md"))
    claims = [line for line in notes.split("\n") if line.startswith("- Order 8231557")]
    assert claims and "[[resource/chat.PNG#L1" in claims[0], kept


@slow
def test_no_picture_is_read_twice_and_an_erase_reaches_what_was_read(services, tmp_path, reads):
    (tmp_path / "remote").mkdir()
    options = {"remote": str(tmp_path / "remote"), "capture": "manual"}
    secret = small("Quokka depot", "password=Tr0ub4dorXy")
    (scan := pypdfium2.PdfDocument(papers.pdf(["The lease starts in May."]))).import_pages(
        pypdfium2.PdfDocument(io.BytesIO(saved(small("The walrus may stay.").crop((0, 0, 200, 200)), "PDF")))
    )
    scan.save(lease := io.BytesIO())
    chat = [{"role": "user", "content": f"Note {n}: " + "filler " * 300} for n in range(70)]
    chat[3] = sent(saved(small("Tracking code 99120457")))
    files = {"resource/login.png": saved(secret), "resource/lease.pdf": lease.getvalue(), "resource/sky.jpg": photo()}
    files |= {"session/long.jsonl": "".join(json.dumps(message) + "\n" for message in chat)}
    files |= {"session/short.jsonl": json.dumps(chat[3]) + "\n", "resource/copy.png": saved(secret)}
    laptop = services("laptop", **options)
    fill(laptop.home.root, files)
    settled(laptop).sync(SyncOptions())
    server = services("server", **options)
    server.sync(SyncOptions())
    for service in map(settled, (laptop, server)):
        assert set(found(service, "quokka")) <= {"resource/login.png", "resource/copy.png"} and found(service, "quokka")
        assert found(service, "walrus") == found(service, "lease starts") == ["resource/lease.pdf"]
        assert "# Page 2\n\nThe walrus may stay." in service.call("read", path="resource/lease.pdf")["text"]
        for name in ("long", "short"):
            assert "[picture] Tracking code" in ask(service, "99120457", f"in=session%2F{name}.jsonl").hits[0].text
        assert problems(service) == {}
    assert len(reads) == 4 and not holding(tmp_path, "Tr0ub4dorXy")

    laptop.erase("resource/lease.pdf", None)
    laptop.erase(None, "Quokka")
    laptop.erase(None, "99120457")
    for service in (laptop, server):
        service.sync(SyncOptions())
        assert [file.name for file in (settled(service).home.root / "resource").iterdir()] == ["sky.jpg"]
        assert found(service, "99120457 quokka walrus") == [] and found(service, "filler")
    gone = ("walrus", "Quokka", "99120457", chat[3]["content"][1]["source"]["data"][200:300])
    assert [file for words in gone for file in holding(tmp_path, words)] == []


@slow
def test_a_model_that_sees_captions_a_photo_and_one_that_does_not_is_no_problem(services, monkeypatch):
    with contextlib.closing(ChatServer()) as chat:
        for name, value in chat.environment.items():
            monkeypatch.setenv(name, value)
        answers = iter(['{"seen": true, "caption": "A lagoon under a clear sky."}'])
        chat.script = lambda request: next(answers, Refusal(400, "this model takes no images"))
        service = services(capture="manual")
        fill(service.home.root, {"resource/img1.jpg": photo(), "resource/img2.jpg": photo("olive")})
        assert len(found(settled(service), "lagoon")) == 1 and problems(service) == {}
        assert chat.requests[0]["messages"][1]["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,")


def test_pictures_are_taken_from_messages_and_not_from_tools():
    url = {"type": "input_image", "image_url": "data:image/png;base64,QUJD"}
    codex = {
        "type": "response_item",
        "timestamp": "2026-03-02",
        "payload": {"type": "message", "role": "user", "content": [url]},
    }
    gemini = {"id": "1", "type": "user", "content": [{"inlineData": {"mimeType": "image/png", "data": "QUJD"}}]}
    claude = {"type": "user", "sessionId": "s", "uuid": "u", "message": sent(b"ABC", "")}
    for record in (codex, gemini, claude):
        assert list(pictures_in(used_of(record))) == [b"ABC"]
    result = {"type": "tool_result", "tool_use_id": "1", "content": sent(b"ABC")["content"]}
    assert list(pictures_in([result, {"type": "image_url", "image_url": "data:image/png;base64,Q"}])) == []


@slow
def test_a_vault_with_no_pictures_loads_no_ocr(tmp_path):
    program = (
        "import sys, remefs; memory = remefs.Memory.open(sys.argv[1], embeddings='off');"
        "memory.write_memory('Tea at five.'); memory.query_memory('tea'); memory.close();"
        "print({'rapidocr', 'cv2', 'PIL'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True) == "set()\n"
