import json
import os

import pytest

from tests.mount.tools import watchdog
from tests.support import eventually, put, remefs

SHOP, ANA = "spaces/shop", "spaces/shop/spaces/ana"


@pytest.fixture
def shop(mounts, tmp_path):
    mount = mounts()
    put(mount.source, f"{SHOP}/resource/policy.md", "Returns are free.\n")
    put(mount.source, f"{SHOP}/digest/wiki/chat.md", "- Returns annoy Kowalski. [[session/a.jsonl#L1]]\n")
    put(mount.source, f"{ANA}/digest/home.md", "Ana lives in Porto.\n")
    put(mount.source, f"{ANA}/spaces/kid/digest/home.md", "The kid lives in Faro.\n")
    put(mount.source, f"{SHOP}/spaces/ben/digest/home.md", "Ben lives in Graz.\n")
    with watchdog(tmp_path):
        yield mount


def found(folder, question):
    return {hit["path"] for hit in json.loads((folder / f"search/{question}.json").read_text())["hits"]}


def check_views(folder):
    assert found(folder, "lives") == {"digest/home.md"}
    assert found(folder, "returns") == {"@above/resource/policy.md"}
    assert (folder / "@above/resource/policy.md").read_text() == "Returns are free.\n"
    assert sorted(os.listdir(folder / "@above")) == ["@above", "resource"]
    assert not (folder / "@above/digest/wiki/chat.md").exists() and not (folder / "@above/spaces").exists()
    with pytest.raises(PermissionError):
        (folder / "@above/resource/policy.md").write_text("No returns.\n")
    put(folder, "digest/pet.md", "A heron.\n")
    assert found(folder, "heron") == {"digest/pet.md"}
    assert "A heron." in (folder / "view/history/digest/pet.md").read_text()
    assert "shop/ana" in (folder / "view/status.md").read_text()


def test_each_space_has_its_own_views(shop):
    shop.mount()
    check_views(shop / ANA)
    assert sorted(os.listdir(shop / ANA)) == ["HELP.md", "digest", "spaces"]
    assert len(shop.found("lives")) == 3
    assert not (shop / "spaces/new").exists()
    (shop / "spaces/new").mkdir()
    assert "long-term memory" in (shop / "spaces/new/HELP.md").read_text()


def test_a_space_is_mounted_alone(shop):
    shop.mount("embeddings=off,space=shop/ana")
    check_views(shop.point)
    assert sorted(os.listdir(shop.point)) == ["@above", "HELP.md", "digest", "search", "view"]
    assert (shop.source / ANA / "digest/pet.md").exists() and not (shop / "spaces").exists()
    for name in ("spaces", "Spaces", ".remefs"):
        with pytest.raises(PermissionError):
            (shop / "digest").rename(shop / name)
    assert "Porto" in (shop / "digest/home.md").read_text()
    put(shop.source, f"{ANA}/digest/home.md", "Ana has moved to Braga.\n")
    eventually(lambda: "Braga" in (shop / "digest/home.md").read_text())
    assert "shows one space" in shop.run("search", "lives", check=False).stderr
    assert "-o space=" in remefs("search", "x", "--vault", shop.source, "-o", "space=shop", check=False).stderr


def test_a_mount_of_part_of_session_withholds_what_came_from_the_rest(shop):
    for name in ("ana", "ben"):
        put(shop.source, f"digest/{name}.md", f"- A heron. [[session/{name}/a.jsonl#L1]]\n")
    shop.mount("embeddings=off,only=session/ana:digest")
    assert [path.name for path in (shop / "digest").glob("*.md")] == ["ana.md"]
    assert shop.found("heron") == ["digest/ana.md"]
    assert (shop / "view/history/digest/ana.md").exists() and not (shop / "view/history/digest/ben.md").exists()
