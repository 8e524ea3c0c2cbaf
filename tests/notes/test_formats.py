"""Subtitles, mail, RTF, notebooks and e-books are read as their words. The texts are model-written."""

import base64
import io
import json
import re
import zipfile
from email.message import EmailMessage

import pytest

from remefs.errors import Unreadable
from remefs.notes.documents.readers import READERS
from tests.notes import outlook, papers
from tests.search.asking import fill, found, problems, settle

SRT = """1
00:00:01,000 --> 00:00:03,000
{\\an8}<i>Crews must never</i>

2
00:00:03,000 --> 00:00:05,000
park the crane on Harwick Quay.

3
00:00:05,100 --> 00:00:06,000
- How many berths are there?
- MARA: We have

4
00:00:06,000 --> 00:00:07,000
12

5
00:01:06,000 --> 00:01:07,000
仓库每周五

6
00:01:07,000 --> 00:01:08,000
下午盘点。
"""
VTT = """WEBVTT

NOTE checked twice

intro-1
00:01.000 --> 00:03.000 align:start
<v.loud Ana Ruiz>The ferry to Mull leaves

intro-2
00:03.000 --> 00:05.000
<v Ana Ruiz>from pier 4 &amp; nowhere else.</v> <v Ben>Good.

3
00:05.000 --> 00:07.000
Ludwig van Dam: I will tell Dr.

4
00:07.000 --> 00:08.000
Okafor.
"""
ROLLING = (
    "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\n \nthe<00:00:00.500><c> kiln</c><00:00:01.000><c> must</c>\n\n"
    "00:00:02.000 --> 00:00:02.010\nthe kiln must\n \n\n00:00:02.010 --> 00:00:04.000\nthe kiln must\ncool\n\n"
    "00:00:04.000 --> 00:00:05.000\nthe kiln must\ncool for a day\n\n00:00:09.000 --> 00:00:10.000\ncool for a day\n"
)
ASS = """[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:04.00,Default,Mara,0,0,0,,at dusk, as always.
Comment: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,check this
Dialogue: 0,0:00:01.00,0:00:03.00,Default,Mara,0,0,0,,{\\b1}The gate\\Ncloses
Dialogue: 1,0:00:01.00,0:00:03.00,Default,Mara,0,0,0,,{\\blur2}The gate\\Ncloses
"""
FIRST = """From: =?utf-8?q?Ren=C3=A9e_Holt?= <renee@example.com>
To: ben@example.com
Date: Mon, 4 Mar 2024 23:30:00 -0800
Subject: Roof
Message-ID: <NOISE@example.com>
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: quoted-printable

The roofers from Halden will start the repair tomorrow, and they must
not use the caf=C3=A9 entrance.
"""
REPLY = """From: ben@example.com
Date: Tue, 5 Mar 2024 10:00:00 +0100
Subject: Re: Roof

>From now on the side door stays open.

On Mon, 4 Mar 2024, Renée Holt wrote:
> The roofers from Halden will start the repair
> tomorrow, and they must not use the café entrance.
"""
MAILBOX = f"From renee@example.com Mon Mar  4 23:30:00 2024\n{FIRST}\nFrom - Tue Mar  5 10:00:00 2024\n{REPLY}"
RTF = (
    r"{\rtf1\ansi\ansicpg936\deff0{\fonttbl{\f0\fcharset134 \'cb\'ce\'cc\'e5;}{\f1\fcharset128 Mincho;}"
    r"{\f2\fcharset0 Arial;}{\f3\fcharset1 Other;}}{\*\generator NOISE;}\f0 \'b2\'d6\'bf" + "\n"
    r"\'e2\par\f1 \'83e\'83X\'83g\par\f3 \'b2\'d6\par\f2 The caf\'e9 {\deleted never }opens{\*\shppict{\pict\bin2 }{}} "
    r"at six \u-10179?\u-8704?{\footnote Not on Sundays.}\par item\cell cost\cell\row tea\cell 4\cell\row}"
)
NOTEBOOK = {
    "metadata": {"kernelspec": {"name": "NOISE"}},
    "cells": [
        {"cell_type": "markdown", "source": ["# Yield\n", "The Brenner orchard gave 40 tonnes of pears in 2023."]},
        {
            "cell_type": "code",
            "source": "# load\nrows = load()\n\n# The SECRETLESS loader must always run on port 5000 in Leeds.",
            "outputs": [
                {"text": ["10%\r100%\n"]},
                {"data": {"image/png": "NOISE", "text/plain": ["<Figure size 640x480>"]}},
                {"ename": "KeyError", "evalue": "'pear'", "traceback": ["NOISE"]},
            ],
        },
    ],
}


def read(kind, data):
    return list(filter(None, READERS[kind](data.encode() if isinstance(data, str) else data)))


def book(**more):
    files = {
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>',
        "b/book.opf": '<package xmlns="urn:opf"><metadata><title>Tides</title></metadata><manifest>'
        '<item id="a" href="a.xhtml"/><item id="z" href="../z%201.xhtml"/></manifest>'
        '<spine><itemref idref="z"/><itemref idref="a"/></spine></package>',
        "b/a.xhtml": '<head><title>NOISE</title></head><p>It ebbs <span epub:type="pagebreak">7</span>at noon.</p>',
        "z 1.xhtml": "<h1>Flood</h1><p>It rises at dawn.</p>",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in (files | more).items():
            archive.writestr(name, text)
    return data.getvalue()


def test_subtitles_are_whole_sentences_with_their_speakers():
    assert read("srt", SRT) == [
        "Crews must never park the crane on Harwick Quay.",
        "How many berths are there?",
        "MARA: We have 12",
        "仓库每周五下午盘点。",
    ]
    assert read("vtt", VTT) == [
        "Ana Ruiz: The ferry to Mull leaves from pier 4 & nowhere else.",
        "Ben: Good.",
        "Ludwig van Dam: I will tell Dr. Okafor.",
    ]
    assert read("ass", ASS) == ["Mara: The gate closes at dusk, as always."]


def test_a_rolling_caption_is_read_once_and_words_that_are_said_again_twice():
    assert read("vtt", ROLLING) == ["the kiln must cool for a day cool for a day"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [("srt", SRT), ("vtt", VTT), ("ass", ASS), ("mbox", MAILBOX), ("rtf", RTF), ("ipynb", json.dumps(NOTEBOOK))],
    ids=lambda value: value[:5],
)
def test_a_file_reads_the_same_however_it_was_saved(kind, text):
    assert read(kind, re.sub(r"(?<=\S)\n", "  \n", text)) == read(kind, text)
    for data in (text.replace("\n", "\r\n"), text.encode("utf-8-sig"), text.encode("utf-16"), f"\n{text}\n\n"):
        assert read(kind, data) == read(kind, text)


def test_a_mailbox_has_each_message_under_its_date_and_says_nothing_twice():
    assert read("mbox", MAILBOX) == [
        "# 2024-03-04 Roof",
        "```\nFrom: Renée Holt <renee@example.com>\nTo: ben@example.com\nDate: 2024-03-04 23:30 -0800\n```",
        "Renée Holt: The roofers from Halden will start the repair tomorrow, and they must not use the café entrance.",
        "# 2024-03-05 Re: Roof",
        "```\nFrom: ben@example.com\nDate: 2024-03-05 10:00 +0100\n```",
        "ben@example.com: From now on the side door stays open.",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "Content-Type: text/plain\n\nAgreed.\n\n> The fee is 40.",
        "Content-Type: text/plain\n\nAgreed.\n\n-----Original Message-----\nThe fee is 40.",
        "Content-Type: text/plain\n\nAgreed.\n\nFrom: Ana\nSent: Monday\n\nThe fee is 40.",
        "Content-Type: text/html\n\n<style>NOISE</style><div>Agreed.</div><blockquote><p>The fee is 40.</blockquote>",
    ],
)
def test_a_quote_that_is_nowhere_else_is_kept_and_is_not_the_senders(body):
    texts = read("eml", f"From: Ben <ben@example.com>\n{body}")
    assert (*texts[2:4], texts[-1]) == ("Ben: Agreed.", "# Quoted from earlier mail", "The fee is 40.")


def test_a_quote_stands_under_the_line_that_says_who_wrote_it():
    assert read("eml", REPLY.replace(">From", "From"))[-2] == "# On Mon, 4 Mar 2024, Renée Holt wrote:"


def test_mail_is_read_in_the_charset_that_it_was_really_written_in():
    subject = base64.b64encode("朱镕的合同".encode("gbk")).decode()
    head = f"From: 李明 <li@example.com>\nSubject: =?gb2312?B?{subject}?=\nContent-Type: text/plain; charset=gb2312\n\n"
    texts = read("eml", head.encode() + "朱镕已签字。".encode("gbk"))
    assert (texts[0], texts[-1]) == ("# 朱镕的合同", "李明: 朱镕已签字。")
    assert read("eml", (head + "朱镕已签字。").encode("gbk")) == texts


def test_attachments_are_read_and_a_broken_one_hides_nothing():
    mail = EmailMessage()
    mail["Subject"] = "Papers"
    mail.set_content("Open this in a browser.")
    mail.add_alternative("<p>Both are <b>signed</b>.</p>", subtype="html")
    for name, data in {"bad.docx": b"x", "合同.pdf": papers.pdf(["The walrus may stay."]), "a.bin": b"NOISE"}.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    texts = read("eml", mail.as_bytes())
    assert texts[1:4] == ["```\nAttached: bad.docx, 合同.pdf, a.bin\n```", "Both are signed.", "# Attachment bad.docx"]
    assert "Not read" in texts[4]
    assert texts[5:] == ["# Attachment 合同.pdf", "## Page 1", "The walrus may stay."]


def test_rtf_is_read_in_the_code_page_of_each_font():
    expected = ["仓库", "テスト", "仓", "The café opens at six 😀", "item: tea; cost: 4", "Not on Sundays."]
    assert [text for text in read("rtf", RTF) if text != "item; cost"] == expected


def test_a_notebook_is_its_prose_its_code_and_what_that_printed():
    prose, code, *outputs = read("ipynb", json.dumps(NOTEBOOK))
    assert prose.startswith("# Yield\nThe Brenner") and code.startswith("```\n# load\n")
    assert outputs == ["```\n100%\n```", "```\nKeyError: 'pear'\n```"]


def test_a_book_is_read_in_the_order_of_its_spine():
    assert read("epub", book()) == ["# Tides", "# Flood", "It rises at dawn.", "It ebbs at noon."]
    with pytest.raises(Unreadable, match="DRM"):
        read("epub", book(**{"META-INF/encryption.xml": '<e><CipherReference URI="b/a.xhtml"/></e>'}))


@pytest.mark.parametrize("kind", ["srt", "eml", "rtf"])
def test_a_file_of_another_format_is_refused(kind):
    with pytest.raises(Unreadable, match="^not "):
        read(kind, "Only some words.\n")


def test_a_msg_file_that_is_plain_text_is_read_as_that():
    assert read("msg", "float64 speed\n") == ["float64 speed"]


@pytest.mark.slow
def test_cards_are_made_of_the_words_and_not_of_the_markup(services, tmp_path):
    root = tmp_path / "vault"
    files = {
        "resource/a.srt": SRT,
        "resource/b.mbox": MAILBOX,
        "resource/c.ipynb": json.dumps(NOTEBOOK),
        "resource/d.msg": outlook.message(
            "Keys", "Ana", "The spare keys are kept at the Lindqvist bakery. I left 3 more in Oslo."
        ),
    }
    fill(root, files)
    vault = settle(services())
    assert (found(vault, "Lindqvist"), found(vault, "NOISE"), problems(vault)) == (["resource/d.msg"], [], {})
    vault.capture_worker.now(redo=False)
    lines = [line for card in root.glob("daily/*/*.md") for line in card.read_text().split("\n")]
    text = "\n".join(line for line in lines if line.startswith("- "))
    for words in ("Crews must never park the crane", "40 tonnes", "repair on 2024-03-05", "Ana: I left 3 more in Oslo"):
        assert words in text
    assert not any(markup in text for markup in ("-->", "From:", "SECRETLESS", "="))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_outlook_message_has_its_paragraphs_with_any_line_end(end):
    data = outlook.message("Kiln", "Ana", f"Hello.{end}{end}It is hot.{end}")
    assert read("msg", data)[-2:] == ["Ana: Hello.", "Ana: It is hot."]
