"""A folder's name is one name, whatever signs it holds."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remefs import Memory
from remefs.config.folders import join_folders, split_folders
from tests.search.asking import ask, fill, found
from tests.support import remefs

ODD = ["Clients, old", "Clients,old", "Clients:old", "Clients#", "#Clients"]
NOTES = {f"{folder}/a.md": f"Walrus number {n}." for n, folder in enumerate([*ODD, "Clients", "old"])}


def test_a_filter_lets_in_only_the_folder_that_it_names(vault):
    service = vault(NOTES, '[presets.odd]\nfolders = ["#Clients"]\n')
    for folder in ODD:
        assert found(service, "walrus", f"in={folder}") == [f"{folder}/a.md"]
    assert found(service, "walrus", "preset=odd") == ["#Clients/a.md"]
    assert sorted(found(service, "walrus", "in=old:Clients")) == ["Clients/a.md", "old/a.md"]
    assert sorted(found(service, "walrus", r"in=Clients\:old:Clients, old")) == [
        "Clients, old/a.md",
        "Clients:old/a.md",
    ]
    assert "names no folder" in ask(service, "walrus", "in=Clients, new").error


@pytest.mark.parametrize("folder", ODD[:3])
def test_a_caller_is_limited_to_the_folder_that_it_names(tmp_path, folder):
    fill(tmp_path, NOTES)
    with Memory.open(tmp_path, embeddings="off", only=folder) as memory:
        assert [hit.path for hit in memory.query_memory("walrus").hits] == [f"{folder}/a.md"]


@pytest.mark.parametrize(
    ("typed", "folder"),
    [("Clients, old", ODD[0]), (r"Clients\,old", ODD[1]), ("Clients:old", ODD[2]), (r"Clients\:old", ODD[2])],
)
@pytest.mark.slow
def test_only_takes_such_names_among_other_options(tmp_path, typed, folder):
    fill(tmp_path, NOTES)
    said = remefs("search", "walrus", "--json", "--vault", tmp_path, "-o", f"only={typed},embeddings=off").stdout
    assert [hit["path"] for hit in json.loads(said)["hits"]] == [f"{folder}/a.md"]


@given(st.lists(st.text("a:,\\ \n", min_size=1), min_size=1))
def test_any_list_of_folders_comes_back_as_it_went(folders):
    assert split_folders(join_folders(folders)) == folders
