import pytest

from tests.search.asking import fill, found, serving

FILES = ["digest/wiki/tea.md", "digest/Green tea.md", "Cake.md", "daily/cake.md", "daily/jam.md", "x/jam.md"]
FILES += ["a/b/pie.md", "z/pie.md", "Café.md", "v2.1.md", "session/8231.jsonl"]
LINKS = {
    "[[digest/wiki/tea.md]]": ("digest/wiki/tea.md", ""),
    "[[ digest/wiki/tea.md#L9-L10|shown ]]": ("digest/wiki/tea.md", "L9-L10"),
    "[[session/8231.jsonl#L12]]": ("session/8231.jsonl", "L12"),
    "[[digest/wiki/tea]]": ("digest/wiki/tea.md", ""),
    "[[wiki/tea]]": ("digest/wiki/tea.md", ""),
    "![[TEA#Brewing#Water]]": ("digest/wiki/tea.md", "Brewing#Water"),
    "| [[Tea#^b-1\\|shown]] |": ("digest/wiki/tea.md", "^b-1"),
    "[[cake]]": ("Cake.md", ""),
    "[[jam]]": ("daily/jam.md", ""),
    "[[pie]]": ("z/pie.md", ""),
    "[[cafe\u0301]]": ("Café.md", ""),
    "[[v2.1]]": ("v2.1.md", ""),
    "[[#Top]]": ("daily/n.md", "Top"),
    "[shown](cake.md)": ("daily/cake.md", ""),
    '[shown](../digest/Green%20tea.md#Hot%20water "title")': ("digest/Green tea.md", "Hot water"),
    "[shown](<Green tea.md>) [web](https://example.com/tea.md)": ("digest/Green tea.md", ""),
    "[[8231]]": (None, ""),
    "[[other/tea]]": (None, ""),
    "[shown](../../Cake.md)": (None, ""),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    notes = dict.fromkeys(FILES, "1") | {"daily/n.md": "\n".join(LINKS)}
    with serving(tmp_path_factory.mktemp("links"), notes) as service:
        yield service


@pytest.mark.parametrize(("line", "link"), list(enumerate(LINKS, 1)))
def test_a_link_leads_to_its_file_and_shows_among_its_backlinks(service, line, link):
    [edge] = [edge for edge in service.engine.links("daily/n.md")[0] if edge.line == line]
    assert (edge.target, edge.anchor) == LINKS[link]
    if edge.target not in (None, edge.source):
        assert edge in service.engine.links(edge.target)[1]


def test_a_namesake_gets_no_backlink(service):
    assert service.engine.links("x/jam.md") == ([], [])


def test_a_link_follows_its_target_as_it_comes_moves_and_goes(tmp_path, services):
    root = tmp_path / "vault"
    fill(root, {"n.md": '---\nsource: "[[Tea]]"\n---\ntext'})
    service = services()
    steps = {
        "a/tea.md": lambda: fill(root, {"a/tea.md": "x"}),
        "b/tea.md": lambda: (root / "a").rename(root / "b"),
        None: (root / "b/tea.md").unlink,
    }
    for target, step in steps.items():
        step()
        assert [edge.target for edge in service.engine.links("n.md")[0]] == [target]


@pytest.mark.parametrize("linked", ["x", "y"])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_link_with_the_best_hit_lifts_a_note_over_its_twin(tmp_path, services, linked, backwards):
    notes = {"best.md": "Courier refunds.", "x.md": "Courier hours.", "y.md": "Courier hours."}
    notes[f"{linked}.md" if backwards else "best.md"] += " [[best]]" if backwards else f" [[{linked}]]"
    fill(tmp_path / "vault", notes)
    assert found(services(), "courier refunds")[:2] == ["best.md", f"{linked}.md"]


def test_many_backlinks_take_no_more_queries_than_one(tmp_path):
    notes = {"tea.md": "1", "jam.md": "1", "one.md": "[[jam]]"} | {f"n{n}.md": "[[tea]]" for n in range(20)}

    def work(store, path):
        queries = []
        store.catalog.db.set_trace_callback(queries.append)
        edges = store.graph.incoming(path)
        store.catalog.db.set_trace_callback(None)
        return len(edges), len(queries)

    with serving(tmp_path, notes) as service:
        one, many = service.engine.read(lambda store: (work(store, "jam.md"), work(store, "tea.md")))
    assert (one[0], many[0]) == (1, 20)
    assert many[1] == one[1]
