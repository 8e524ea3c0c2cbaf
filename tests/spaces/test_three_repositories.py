import pytest

from remefs import Memory
from tests.agents.conftest import scratch_home, vault  # noqa: F401
from tests.spaces.repositories import chat, repository, space_of, told
from tests.support import eventually, put

RULES = {"shop": "Always indent with tabs.", "blog": "Always indent with two spaces.", "game": "Never indent macros."}
OWN = "In every repo, sign the commits."


@pytest.mark.slow
def test_no_line_of_one_reaches_another_and_the_developers_own_rule_reaches_all(tmp_path, vault):  # noqa: F811
    folders = {name: repository(tmp_path / "code" / name, f"git@git.example:me/{name}") for name in RULES}
    put(folders["shop"], "CLAUDE.md", "- Releases are cut with the zephyr script.\n")
    put(folders["shop"], "AGENTS.md", "- Releases are announced in the quokka channel.\n")
    for name, folder in folders.items():
        chat(vault, folder, f"s{ord(name[0])}", RULES[name] + (f" {OWN}" if name == "blog" else ""))
    eventually(lambda: told(vault, folders["shop"]))
    with Memory.open(vault) as memory:
        memory.compact_memory()

    (risen,) = (vault / "session/risen").rglob("*.jsonl")
    assert "indent" not in risen.read_text() and not risen.stat().st_mode & 0o077
    for name, folder in folders.items():
        start = told(vault, folder)
        asked = told(vault, folder, "UserPromptSubmit", prompt="How do I indent?")
        assert start.count(OWN) == 1 and "(all projects)" in start and space_of(folder).name in start, start
        for text in (start, asked):
            assert [rule for rule in RULES.values() if rule in text] == [RULES[name]]
    outside = told(vault, tmp_path) + told(vault, tmp_path, "UserPromptSubmit", prompt="How do I indent?")
    assert OWN in outside and "indent" not in outside
    releases = told(vault, folders["shop"], "UserPromptSubmit", prompt="How are releases cut and announced?")
    assert "quokka" in releases and "zephyr" not in releases
