import base64
import errno
import json
import os
import random
import textwrap

import pytest

from tests.mount.tools import error_of, watchdog
from tests.search.asking import ask, fill
from tests.support import put

pytestmark = pytest.mark.slow

PHONE, EMAIL, KEY = "415-555-0132", "ann.lee@example.com", "sk-dummy0dummy0dummy0dummy"
BODY = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(2380)).decode(), 64)
PEM = ["-----BEGIN PRIVATE KEY-----", *BODY, "-----END PRIVATE KEY-----"]


@pytest.fixture(autouse=True)
def root(tmp_path):
    with watchdog(tmp_path):
        yield tmp_path / "vault"


def read(tree, path):
    return tree.find(path).read().decode()


def test_masks_cover_every_virtual_file_and_no_real_one(mounts):
    mount = mounts()
    note = f"# Ask {EMAIL}\n\n{PHONE} is the walrus desk.\n2024-03-10 it got {KEY}, see [[{EMAIL}]].\n"
    fill(mount.source, {"daily/a.md": note, f"daily/{EMAIL}.md": "---\ndate: soon\n---\nwalrus"})
    mount.mount("embeddings=off,preset=support").run("wait")
    assert (mount / "daily/a.md").read_text() == note
    views = "history/daily/a.md at/0s/daily/a.md outline/daily/a.md outline/daily.md outline.md links/daily/a.md"
    paths = [f"view/{name}" for name in (*views.split(), "status.md", "status.json")]
    pages = [(mount / path).read_text() for path in (*paths, "search/walrus.md", "search/preset=default/walrus.json")]
    put(mount.point, "daily/a.md", "Gone.\n")
    pages += [history := (mount / "view/history/daily/a.md").read_text(), mount.run("search", "walrus").stdout]
    for page in pages:
        assert "[email]" in page and not any(part in page for part in (PHONE[-8:], "ann.lee", "dummy0")), page
    assert "\n-[phone] is the walrus desk.\n" in history and "\n+2024-03-10 it got [key]," in history
    assert mount.status()["notes"] == 2 and mount.hits("walrus")[0]["start_line"] == 4


def test_a_value_that_is_cut_short_is_still_masked(services, root):
    for n in range(85, 200, 6):
        put(root, f"a/{n}.md", f"walrus{n} {'x' * (n - 10)} {EMAIL} {KEY} {'y' * 200}")
        put(root, f"b/{n}.md", f"---\ndescription: {'x' * n} {EMAIL}\n---\nText.")
    tree = services(preset="support").tree
    pages = [read(tree, f"search/budget=50/walrus{n}.md") for n in range(85, 200, 6)]
    for page in (*pages, read(tree, "view/outline.md"), read(tree, "view/outline/a/97.md")):
        assert "ann" not in page and "sk-" not in page


@pytest.mark.parametrize("joint", ["\n", "\n    ", "\\n"], ids=["pem", "indented", "json"])
def test_a_private_key_that_is_split_over_passages_is_masked_in_each(services, root, joint):
    put(root, "server.md", f"The key:\n\n{joint.join(PEM)}\n\nRotate it yearly.\n")
    service = services(preset="coding")
    tree = service.tree
    pages = [read(tree, f"view/{view}/server.md") for view in ("outline", "history", "at/0s")]
    pages += [service.mask(passage.text) for passage in service.engine.reader.note("server.md").passages]
    pages += [ask(service, line, options).json().replace(line, "", 1) for line in PEM[::5] for options in ("k=1", "")]
    assert [piece for page in pages for line in BODY for piece in (line[:10], line[-10:]) if piece in page] == []
    assert pages[2].count("\n") == (root / "server.md").read_text().count("\n") and "Rotate it" in pages[2]


def test_only_hides_all_else_from_files_search_and_views(mounts):
    mount = mounts()
    notes = {
        "digest/wiki/tea.md": "Tea is served at four. [[pay]]",
        "digest/personal/pay.md": "Tea money: zeppelin. [[tea]]",
        "digest/wikileaks.md": "Tea zeppelin.",
        "session/bad.md": "---\ndate: zeppelin\n---\nTea. [[tea]]",
        "session/moved.md": "Biscuits.",
        "daily/a.md": "Tea again.",
    }
    fill(mount.source, notes)
    (mount.source / "daily/door.md").symlink_to("../session/bad.md")
    (mount.source / "daily/hall").symlink_to("../session")
    mount.mount().run("mv", "session/moved.md", "daily/moved.md")
    mount.umount()
    mount.mount("embeddings=off,only=digest/wiki:daily").run("wait")

    assert sorted(os.listdir(mount.point)) == ["HELP.md", "daily", "digest", "metadata", "search", "view"]
    assert os.listdir(mount / "digest") == os.listdir(mount / "view/at/0s/digest") == ["wiki"]
    for view in ("", "view/links/", "view/outline/", "view/history/", "view/at/0s/"):
        for path in ("session", "session/bad.md", "digest/personal/pay.md", "daily/hall/bad.md", "daily/door.md"):
            assert not (mount / f"{view}{path}").exists(), view + path
    assert not (mount / "view/outline/session.md").exists()

    assert set(mount.found("tea", "hops=4")) == {"digest/wiki/tea.md", "daily/a.md"}
    for question, *options in (["zeppelin"], ["zepelin"], ['"tea money"'], ["tea", "in=session"], ["tea", "in=no"]):
        assert mount.reply(question, *options) == "Nothing found.\n"
    views = "outline.md outline/digest.md links/digest/wiki/tea.md history/daily/moved.md status.md status.json"
    pages = [(mount / f"view/{name}").read_text() for name in views.split()]
    for page in (*pages, json.dumps(mount.hits("tea")), mount.reply("served", "k=1"), mount.run("log").stdout):
        assert not any(word in page for word in ("session", "personal", "zeppelin", "wikileaks")), page

    assert error_of((mount / "new.md").write_text, "x") == error_of((mount / "session").mkdir) == errno.EPERM
    assert error_of((mount / "daily/a.md").rename, mount / "digest/wikileaks.md") == errno.EPERM
    assert error_of((mount / "digest").rename, mount / "daily/all") == errno.EPERM
    put(mount.point, "daily/new/b.md", "Scones.")
    assert mount.found("scones") == ["daily/new/b.md"]
