"""For scripts/screenshots: invented chats, really captured and dreamt, and Studio's views of them."""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlencode

from tests.serve.browsing import chromium
from tests.serve.serving import served

IMAGES = Path(__file__).parents[2] / "docs/images"
CHATS = {
    ("weekend-plans", 160): [
        "I live in Porto. Where could I walk on Saturday?",
        "The coast path from Foz to Matosinhos is flat and takes about an hour.",
        "My sister Ana works at Tidewater Labs. She may come along.",
        "Then the Serralves gardens would suit you both.",
    ],
    ("release-day", 70): [
        "Project Heron uses PostgreSQL 16 for its billing data. Why did the deploy hang?",
        "A migration waited on a lock that the nightly report held.",
        "Always run the migrations before you restart the workers. Marta Silva leads Project Heron.",
        "Understood. Migrations first, then the workers.",
    ],
    ("settling-in", 41): [
        "Can you help me with some paperwork?",
        "Of course. What has changed?",
        "I live in Graz now. Where do I register my address?",
        "At a city service office. Bring your passport and the form that your landlord signed.",
        "I work at Northlight Energy. Do they need a copy?",
        "Usually, for payroll. Ask for two when you register.",
    ],
    ("上海出差", 20): [
        "下个月去上海，有什么茶馆推荐吗？",
        "豫园的湖心亭很有名。你平时喝什么茶？",
        "我喜欢喝乌龙茶，不加糖。",
        "好的，那可以试试武夷岩茶。",
        "我妈妈住在杭州。我会说中文和德语。",
        "从上海坐高铁去杭州，大约一个小时。",
    ],
    ("code-review", 6): [
        "I prefer short answers with the code first. Can you review this patch?",
        "The retry loop never sleeps. It turns out you must always add a backoff.",
        "I like cycling to the office along the river. Will it rain tomorrow?",
        "I cannot see a forecast from here.",
        "My daughter is called Inês. Draft a note to her school, please.",
        "What should it say?",
    ],
}
NOTES = {
    "projects/Heron.md": "# Heron\n\nBilling for Northlight. See [[Onboarding]] and [[上海行程]].\n\n"
    "| service | owner |\n|---|---|\n| invoices | Marta |\n| meters | Jonas |\n\n```sh\nmake migrate deploy\n```\n",
    "resource/Onboarding.md": "# Onboarding\n\nYou must always sign your commits before you push to [[Heron]].\n",
    "projects/上海行程.md": "# 上海行程\n\n周二上午向客户演示 [[Heron]]，下午去**豫园**喝茶。\n",
}


def fill(server):
    for path, text in NOTES.items():
        server.call("save", path=path, text=text)
    for (session, age), turns in CHATS.items():
        day = date.today() - timedelta(age)
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": text, "timestamp": f"{day}T09:{12 + n}:00"}
            for n, text in enumerate(turns)
        ]
        server.call("record", session=session, messages=messages)
        server.call("compact")
        for proposal in server.call("reviews")["proposals"]:
            if "Graz" in proposal["text"]:
                server.call("decide", name=proposal["name"], accept=True)
    later = {"role": "user", "content": "I work at Alpine Grid now."}
    server.call("record", session="new-job", messages=[later])
    server.call("compact")


def main(folder=None):
    with (
        tempfile.TemporaryDirectory() as vault,
        served("--vault", vault, "-o", "embeddings=off") as server,
        chromium() as browser,
    ):
        fill(server)
        path = server.call("search", query="Graz", options={"in": "digest"})["hits"][0]["path"]
        line = next(c["line"] for c in server.call("links", path=path)["claims"] if "Graz" in c["text"])
        views = {
            "note": f"note?{urlencode({'path': path, 'claim': line})}",
            "search": f"search?{urlencode({'q': 'live in Porto or Graz 乌龙茶'})}",
            "transcript": f"note?{urlencode({'path': 'session/上海出差.jsonl', 'line': 3})}",
            "document": "note?path=projects/Heron.md",
            "edit": f"edit?{urlencode({'path': path})}",
        } | {name: name for name in ("beliefs", "prompt", "files", "graph", "history", "review", "status")}

        def picture(view, file, theme, width=1280, scale=1):
            size = {"width": width, "height": 720}
            page = browser.new_page(viewport=size, color_scheme=theme, device_scale_factor=scale)
            page.add_init_script(f"sessionStorage.setItem('token', {server.token!r})")
            page.goto(f"{server.url}/#/{views[view]}", wait_until="networkidle")
            page.wait_for_selector("main h1")
            if view == "beliefs":
                claim = page.locator(".belief", has_text="Graz").first
                claim.get_by_role("button", name="1 source").click()
                claim.locator(".source").first.wait_for()
                page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=file)
            page.close()

        for theme in ("light", "dark"):
            picture("beliefs", IMAGES / f"studio-{theme}.png", theme, scale=1.4)
            picture("note", IMAGES / f"note-{theme}.png", theme, scale=1.4)
        for view in views if folder else ():
            for theme, width in (("light", 1280), ("dark", 1280), ("light", 390)):
                picture(view, Path(folder) / f"{view}-{theme}-{width}.png", theme, width)


if __name__ == "__main__":
    main(*sys.argv[1:2])
