import json
import re

import pytest

from remefs.views.nodes import Directory, Page
from tests.support import put

pytestmark = pytest.mark.slow


@pytest.fixture
def tree(services, tmp_path):
    root = tmp_path / "vault"
    put(root, "daily/2024-03-10.md", "Drank tea: [[Tea#Brewing]]\n\nSee [[Coffee]].\n")
    put(root, "digest/wiki/tea.md", "---\ntags: drinks\ndate: 2025-02-01\n---\n# Brewing\nSteep the tea.\n")
    return services().tree


def read(tree, path):
    return tree.find(path).read().decode()


@pytest.mark.parametrize(
    ("path", "question"),
    [
        ("tea.json", "tea"),
        ("tea.JSON", "tea"),
        ("TCP/IP or UDP.json", "TCP/IP or UDP"),
        ("a%2Fb 100%25 %252F %20 c+d.json", "a/b 100% %2F %20 c+d"),
        ("k=1/x=y/what.json", "x=y/what"),
        ("k=1.json", "k=1"),
        (".NET.json", ".NET"),
        (".gitignore.json", ".gitignore"),
        (".NET or Java.json", ".NET or Java"),
    ],
)
def test_a_path_spells_its_question(tree, path, question):
    assert json.loads(read(tree, f"search/{path}"))["query"] == question


def test_folders_set_options(tree):
    def found(options):
        return {hit["path"] for hit in json.loads(read(tree, f"search/{options}/tea.json"))["hits"]}

    assert found("in=digest%2Fwiki") == found("tag=drinks") == found("since=2025") == {"digest/wiki/tea.md"}
    assert found("in=daily") == found("since=2024-03/until=2024-03-10") == {"daily/2024-03-10.md"}
    assert len(found("in=daily:digest")) == 2 and len(found("k=1")) == 1


@pytest.mark.parametrize("option", ["k=0", "k=many", "budget=-1", "since=whenever", "sinse=2024"])
def test_a_bad_option_gets_a_reply_that_names_it(tree, option):
    reply = read(tree, f"search/{option}/tea.md")
    assert reply.startswith("Bad search:") and option.partition("=")[0] in reply
    data = json.loads(read(tree, f"search/{option}/tea.json"))
    assert data["error"] and data["hits"] == []


def test_search_lists_nothing_has_an_end_and_lacks_the_names_that_agents_probe_for(tree):
    assert tree.find("search") == tree.find("search/k=3") == tree.find("search/any words") == Directory()
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "README.md", ".git", ".mcp.json", "a/" * 100 + "b"):
        assert tree.find(f"search/{name}") is None


def test_links_show_their_lines_the_broken_ones_and_backlinks(tree):
    links = read(tree, "view/links/daily/2024-03-10.md")
    assert "- line 1: digest/wiki/tea.md#L6-L6" in links
    assert re.search(r"- line 3: .*Coffee.*broken", links)
    assert read(tree, "view/links/digest/wiki/tea.md").endswith("## Backlinks\n\n- daily/2024-03-10.md#L1\n")
    for path in ("missing.md", ".remefs/local/format", "../vault/daily"):
        assert tree.find(f"view/links/{path}") is None


def test_the_summary_and_status_count_the_vault(tree):
    assert json.loads(read(tree, "metadata/index.json"))["notes"] == json.loads(read(tree, "view/status.json"))["notes"]
    assert "2 notes" in read(tree, "view/status.md")


def test_the_searches_that_help_teaches_work(tree):
    examples = re.findall(r'cat "(search/.*)"', read(tree, "HELP.md"))
    assert examples
    for path in examples:
        assert isinstance(tree.find(path), Page) and "Bad search" not in read(tree, path)
        assert path.endswith(".md") or json.loads(read(tree, path))["error"] is None
