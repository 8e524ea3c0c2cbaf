import codecs

import pytest

from remefs.errors import RemefsError
from tests.journal.past import ANA, actions, notes
from tests.mount.tools import sh
from tests.support import put

pytestmark = pytest.mark.slow

STYLES = {
    "[[tea]] ![[Tea#Brewing|how]] [[tea.md#^c4f1]]": "[[oo long]] ![[oo long#Brewing|how]] [[oo long.md#^c4f1]]",
    "[[digest/wiki/tea]] | [[tea\\|x]] |": "[[digest/drinks/oo long]] | [[oo long\\|x]] |",
    '[a](../digest/wiki/tea.md#L3 "Tea")': '[a](../digest/drinks/oo%20long.md#L3 "Tea")',
    "[a](<../digest/wiki/tea.md>)": "[a](<../digest/drinks/oo long.md>)",
    "[a](/digest/wiki/tea.md)": "[a](/digest/drinks/oo%20long.md)",
    "[a](digest/wiki/tea.md)": "[a](digest/drinks/oo%20long.md)",
    '---\nsee: "[[tea]]"\n---\n': '---\nsee: "[[oo long]]"\n---\n',
    "```\n[[tea]]\n```\n`[[tea]]` [[teapot]] [a](https://example.org/tea.md) [[tea]]": (
        "```\n[[tea]]\n```\n`[[tea]]` [[teapot]] [a](https://example.org/tea.md) [[oo long]]"
    ),
}


@pytest.fixture
def vault(services, tmp_path):
    def fill(files):
        for path, content in files.items():
            put(tmp_path / "vault", path, content)
        return services()

    return fill


def test_links_are_mended_in_the_style_they_were_written_in(vault):
    service = vault({"digest/wiki/tea.md": "Tea\n"} | {f"daily/{n}.md": text for n, text in enumerate(STYLES)})
    service.move("digest/wiki/tea.md", "digest/drinks/oo long.md", ANA)
    mended = {f"daily/{n}.md": text for n, text in enumerate(STYLES.values())}
    assert notes(service.home.root) == {"digest/drinks/oo long.md": "Tea\n"} | mended


def test_only_the_link_changes_whatever_the_encoding_and_line_ends(vault):
    text = "```\n[[tea]]\n```\n今天我们在家里喝茶，很好。 [[{}]]\nno end"
    forms = {
        "crlf": lambda text: text.replace("\n", "\r\n").encode(),
        "cr": lambda text: text.replace("\n", "\r").encode(),
        "bom": lambda text: text.encode("utf-8-sig"),
        "le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
        "be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        "wide": lambda text: text.encode("utf-32"),
        "gb": lambda text: text.encode("gb18030"),
    }
    western = "Un café, déjà. [[tea]]\n".encode("cp1252")
    files = {f"{name}.md": form(text.format("tea")) for name, form in forms.items()}
    service = vault(files | {"tea.md": "Tea", "western.md": western})
    result = service.move("tea.md", "绿茶.md", ANA)
    for name, form in forms.items():
        assert (service.home.root / f"{name}.md").read_bytes() == form(text.format("绿茶")), name
    assert result["unmended"] == ["western.md: its encoding, cp1252, cannot hold the new words"]
    assert (service.home.root / "western.md").read_bytes() == western


def test_a_percent_encoded_link_stays_so(vault):
    service = vault({"茶.md": "Tea", "a.md": "[a](%E8%8C%B6.md) [b](茶.md)"})
    service.move("茶.md", "é:1.md", ANA)
    assert notes(service.home.root)["a.md"] == "[a](%C3%A9%3A1.md) [b](é%3A1.md)"


@pytest.mark.parametrize("target", ["x/e", "x/e/"])
def test_a_folder_moves_with_the_links_into_it_and_out_of_it(vault, target):
    service = vault(
        {"d/a.md": "[b](b.md) [t](../top.md)", "d/b.md": "[[a]]", "d/p.png": "\0", "top.md": "![](d/p.png)"}
    )
    service.move("d", target, ANA)
    assert notes(service.home.root) == {
        "x/e/a.md": "[b](b.md) [t](../../top.md)",
        "x/e/b.md": "[[a]]",
        "x/e/p.png": "\0",
        "top.md": "![](x/e/p.png)",
    }
    assert not (service.home.root / "d").exists()


def test_when_names_clash_each_link_still_leads_to_its_own_note(vault):
    service = vault({"a/b/tea.md": "Tea", "c/cha.md": "Cha", "links.md": "[[tea]] [[cha]]"})
    service.move("c/cha.md", "c/tea.md", ANA)
    assert notes(service.home.root)["links.md"] == "[[a/b/tea]] [[tea]]"
    assert [edge.target for edge in service.engine.links("links.md")[0]] == ["a/b/tea.md", "c/tea.md"]


def test_a_move_that_cannot_work_says_why_and_changes_nothing(vault):
    files = {"d/a.md": "a", "b.md": "[[a]]", "mem_session/c.md": "c"}
    service = vault(files)
    for old, new, reason in [
        ("none.md", "x.md", "there is no none.md"),
        ("d/a.md", "b.md", "exists already"),
        ("d", "d/e", "into itself"),
        ("d", "b.md", "b.md is not a folder"),
        ("d/a.md", "a#1.md", "a link cannot hold"),
        ("d/a.md", "x" * 300, "not a valid path"),
        ("d/a.md", "mem_session", "use plain mv"),
        ("mem_session/c.md", "c.md", "use plain mv"),
    ]:
        with pytest.raises(RemefsError, match=reason):
            service.move(old, new, ANA)
    assert notes(service.home.root) == files


def test_remefs_mv_is_one_change_that_undo_takes_back_and_plain_mv_mends_nothing(mount):
    script = "echo Oolong > tea.md; echo '[a](../tea.md)' > daily/a.md; remefs mv tea.md digest/"
    assert sh(script, mount.point) == "moved tea.md to digest/tea.md\nmended links in daily/a.md\n"
    assert ((mount / "daily/a.md").read_text(), mount.found("oolong")[0]) == (
        "[a](../digest/tea.md)\n",
        "digest/tea.md",
    )
    assert actions(mount)[-1] == [
        ("daily/a.md", "edited"),
        ("digest/tea.md", "moved from tea.md"),
        ("tea.md", "moved away"),
    ]
    sh("remefs undo; mv tea.md cha.md", mount.point)
    assert notes(mount.source) == {"cha.md": "Oolong\n", "daily/a.md": "[a](../tea.md)\n"}
