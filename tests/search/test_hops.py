import pytest

from remefs.notes.terms import analyse
from tests.search.asking import ask, found

OTHERS = {f"other/{n}.md": f"Nothing of note happened, take {n}." for n in range(10)}
QUESTION = "who maintains the turbine?"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("The turbine is maintained by [[Okafor]].", "Lives in Lagos."),
        ("The turbine is maintained by Okafor.", "Lives in Lagos."),
        ("The turbine is maintained by the night crew.", "---\naliases: night crew\n---\nLives in Lagos."),
        ("The turbine is maintained weekly.", "Lives in Lagos, and wrote [[start]]."),
    ],
    ids=["link", "mention", "alias", "backlink"],
)
def test_relevance_flows_to_a_note_with_none_of_the_words(vault, start, end):
    service = vault(OTHERS | {"start.md": start, "Okafor.md": end})
    assert found(service, QUESTION) == ["start.md", "Okafor.md"]
    assert found(service, QUESTION, "hops=0") == ["start.md"]


def test_a_chinese_mention_is_followed(vault):
    service = vault(OTHERS | {"a.md": "涡轮机由王芳维护。", "王芳.md": "住在杭州。"})
    assert found(service, "谁维护涡轮机") == ["a.md", "王芳.md"]


def test_a_name_with_no_note_joins_two_passages(vault):
    notes = {
        "a.md": "The turbine keeper is Okafor.",
        "b.md": "Now Brandt lives here.",
        "c.md": "Now Okafor lives there.",
    }
    service = vault(OTHERS | notes)
    assert found(service, "where does the turbine keeper live?") == ["c.md", "a.md", "b.md"]
    assert found(service, "where does the turbine keeper live?", "hops=0") == ["a.md", "b.md", "c.md"]


@pytest.mark.parametrize("name", ["Okafor", '"Okafor"', "(Okafor)"])
def test_a_name_leads_on_from_each_of_several_passages_that_fit_as_well(vault, name):
    keepers = {f"a{n}.md": f"The turbine keeper is {who}." for n, who in enumerate(["Adler", "Moreau", "Sato", name])}
    homes = {"b.md": "Now Brandt lives here.", "c.md": "Now Okafor lives there."}
    paths = found(vault(OTHERS | keepers | homes), "where does the turbine keeper live?")
    assert paths.index("c.md") < paths.index("b.md")


def test_a_hub_neither_outranks_a_close_link_nor_brings_its_crowd(vault):
    crowd = {f"crowd/{n}.md": f"Item {n} of [[Index]]." for n in range(30)}
    notes = {
        "a.md": "The turbine is maintained by [[Okafor]]. [[Index]]",
        "Okafor.md": "In Lagos.",
        "Index.md": "Stuff.",
    }
    service = vault(crowd | notes)
    assert found(service, QUESTION) in (["a.md", "Okafor.md"], ["a.md", "Okafor.md", "Index.md"])


def test_a_hop_stays_within_the_folders_and_dates_asked_for(vault):
    service = vault({"a/2024-01-05.md": "The turbine is maintained by [[2020-01-01]].", "b/2020-01-01.md": "Lagos."})
    assert len(found(service, QUESTION)) == 2
    assert found(service, QUESTION, "in=a") == found(service, QUESTION, "since=2024") == ["a/2024-01-05.md"]


def test_a_hit_names_its_evidence_links_and_channels(vault):
    claim = "- The turbine is maintained weekly. [[session/s.md#L3]]\n\nSee [[oil]]."
    service = vault(
        {"digest/a.md": claim, "session/s.md": "a\n\nb", "digest/oil.md": "Thin.", "fan.md": "[[digest/a]]"}
    )
    reply = ask(service, QUESTION, "k=1/hops=0")
    (hit,) = reply.data()["hits"]
    assert hit["evidence"] == ["session/s.md#L3"] and hit["links"] == ["digest/oil.md", "fan.md"]
    assert set(hit["channels"]) == {"keywords", "kind"} and hit["channels"]["keywords"] > 0
    assert reply.markdown().endswith("> Read next: digest/oil.md, fan.md\n")
    assert all(hit.channels["links"] > 0 for hit in ask(service, QUESTION).hits[1:])


def test_a_hit_deep_in_a_long_note_points_to_the_outline(vault):
    service = vault({"long.md": "".join(f"Line {n}.\n\n" for n in range(150)) + "The turbine hums."})
    assert ask(service, "turbine").markdown().endswith("> Read next: view/outline/long.md\n")


def test_a_name_leads_to_its_note_again_once_its_namesakes_have_gone(vault, tmp_path):
    service = vault({f"{n}/Blue Heron.md": f"Moored at pier {n}.\n" for n in range(4)})

    def led_to():
        return service.engine.read(lambda s: s.catalog.names.mentioned(analyse("Blue Heron")[1]))

    assert not led_to()
    (tmp_path / "vault/3/Blue Heron.md").unlink()
    assert led_to()
