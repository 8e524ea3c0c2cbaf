import pytest

from remefs import Memory
from remefs.agents.projects import copy_instructions, has_just_entered, loaded_copies, session_space
from remefs.agents.recording import record
from remefs.spaces import ROOT, Space
from remefs.vault.home import Home
from remefs.vault.projects import past_project_space
from tests.agents.conftest import scratch_home, vault  # noqa: F401
from tests.agents.events import COPY, line
from tests.spaces.repositories import repository, space_of, told, transcript
from tests.support import put, remefs

pytestmark = pytest.mark.slow


def test_clones_share_a_space_whatever_their_url_looks_like(tmp_path):
    urls = (
        "git@git.example:Team/shop.git",
        "https://git.example/team/shop/",
        "ssh://git@git.example:2222/team/shop.git",
        "https://ines:pa@ss/word@git.example/team/shop.git",
    )
    (space,) = {space_of(repository(tmp_path / f"clone{n}", url)) for n, url in enumerate(urls)}
    assert space.name.startswith("shop-")


@pytest.mark.parametrize("url", [None, "git@git.example:{}/shop.git"])
def test_worktrees_and_subfolders_share_a_space_and_namesakes_do_not(tmp_path, url):
    one, other = (repository(tmp_path / owner / "shop", url and url.format(owner)) for owner in "ab")
    put(one, ".git/worktrees/fix/commondir", "../..\n")
    put(one, "src/x.py", "")
    put(tmp_path, "fix/.git", f"gitdir: {one}/.git/worktrees/fix\n")
    assert space_of(one) == space_of(one / "src") == space_of(tmp_path / "fix") != space_of(other)


def test_outside_a_repository_there_is_no_project_unless_the_folder_is_gone(tmp_path):
    repository(tmp_path / "home")
    assert (
        space_of(tmp_path) is space_of(tmp_path / "home") is space_of("") is past_project_space(str(tmp_path)) is None
    )
    assert past_project_space(str(tmp_path / "a/gone")) != past_project_space(str(tmp_path / "b/gone"))


def test_a_session_keeps_its_first_space(tmp_path, vault):  # noqa: F811
    home, one, other = Home(vault), repository(tmp_path / "one"), repository(tmp_path / "other")
    assert {session_space(home, "s", "session/s.jsonl", str(cwd), ROOT) for cwd in (one, other)} == {space_of(one)}
    put(vault, "session/old.jsonl", "")
    assert session_space(home, "old", "session/old.jsonl", str(one), ROOT) == ROOT
    assert session_space(home, "t", "session/t.jsonl", str(one), Space.named("work")).name == "work"


def test_a_vault_with_its_own_spaces_folder_keeps_to_the_root(tmp_path, vault):  # noqa: F811
    put(vault, "spaces/kitchen/plan.md", "Tiles.\n")
    assert session_space(Home(vault), "s", "session/s.jsonl", str(repository(tmp_path / "one")), ROOT) == ROOT


def test_a_repositorys_instructions_are_copied_but_not_through_a_link_that_leaves_it(tmp_path, vault):  # noqa: F811
    one = repository(tmp_path / "one")
    put(one, "CLAUDE.md", "See @AGENTS.md\n")
    put(tmp_path, "diary.md", "Private.\n")
    (one / "AGENTS.md").symlink_to(tmp_path / "diary.md")
    copy_instructions(Home(vault), space_of(one), str(one))
    copies = vault / space_of(one).outer("digest/procedure/repository")
    assert [file.name for file in copies.iterdir()] == ["claude.md"]
    assert len(loaded_copies(str(one), ("CLAUDE.md",))) == 2
    (one / "CLAUDE.md").unlink()
    copy_instructions(Home(vault), space_of(one), str(one))
    assert not list(copies.iterdir())


def test_a_vault_that_is_open_with_only_still_recalls_in_a_repository(tmp_path, vault):  # noqa: F811
    with Memory.open(vault, only="digest") as memory:
        assert memory.query_memory("deploys").hits
        assert "Tuesdays" in told(vault, repository(tmp_path / "one"), "UserPromptSubmit", prompt="When do we deploy?")


def test_connect_fixes_a_space_and_keeps_it(tmp_path, vault):  # noqa: F811
    remefs("connect", "claude-code", "--vault", vault, "--space", "work", "-o", "embeddings=off")
    assert "Already connected" in remefs("connect", "claude-code").stdout
    assert "--space=work" in (tmp_path / "home/.claude/settings.json").read_text()


def test_import_sorts_chats_by_their_working_folder_once(tmp_path, vault):  # noqa: F811
    one, gone = repository(tmp_path / "one"), tmp_path / "gone"
    for name, cwd in (("a", one), ("b", gone), ("c", tmp_path), ("d", one)):
        put(tmp_path, f"chats/{name}.jsonl", transcript(cwd, f"This is chat {name}."))
    put(vault, "session/imported/d.jsonl", (tmp_path / "chats/d.jsonl").read_text())
    assert "Imported 3 files" in remefs("import", tmp_path / "chats", "--vault", vault).stdout
    assert "Imported 0 files" in remefs("import", tmp_path / "chats", "--vault", vault).stdout
    spaces = zip("abcd", (space_of(one), past_project_space(str(gone)), ROOT, ROOT), strict=True)
    expected = {vault / space.outer(f"session/imported/{name}.jsonl") for name, space in spaces}
    assert set(vault.glob("**/session/imported/*")) == expected


@pytest.mark.parametrize("ledger_is_lost", [False, True])
def test_a_session_that_enters_a_repository_goes_on_in_its_space(tmp_path, vault, ledger_is_lost):  # noqa: F811
    home, api, file = Home(vault), repository(tmp_path / "code/api"), tmp_path / "s1.jsonl"

    def stop(cwd, text, reply):
        file.write_text(text)
        record(home, session_space(home, "s1", COPY, str(cwd), ROOT).outer(COPY), str(file), reply, COPY)

    text = '{"type": "summary", "summary": "Outset"}\n' + line("user", "Outside", "u1")
    stop(api.parent, text, "Early")
    assert not has_just_entered(home, "s1")
    if ledger_is_lost:
        (home.local / "hooks.db").unlink()
    stop(api, text := text + line("assistant", "Early", "a1") + line("user", "Inside", "u2"), "")
    stop(api.parent, text + line("user", "Later", "u3"), "")
    words = ("Outset", "Outside", "Early", "Inside", "Later")
    for space, counts in ((ROOT, [1, 1, 1, 0, 0]), (space_of(api), [0, 0, 0, 1, 1])):
        assert list(map((vault / space.outer(COPY)).read_text().count, words)) == counts
    assert has_just_entered(home, "s1") and not has_just_entered(home, "s1")


def test_what_rose_and_was_erased_does_not_rise_again(tmp_path, vault):  # noqa: F811
    one = repository(tmp_path / "one")
    space = session_space(Home(vault), "s1", COPY, str(one), ROOT)
    put(vault, space.outer(COPY), transcript(one, "My name is Ines."))
    with Memory.open(vault, embeddings="off") as memory:
        memory.compact_memory()
        (risen,) = (vault / "session/risen").rglob("*.jsonl")
        remefs("erase", risen.relative_to(vault), "--vault", vault, "--yes")
        put(vault, space.outer(COPY), transcript(one, "My name is Ines.", "In every repo, sign the commits."))
        memory.compact_memory()
    assert "sign the commits" in risen.read_text() and "Ines" not in risen.read_text()


def test_a_project_moves_to_the_space_that_a_hook_made_for_its_new_remote(tmp_path, vault):  # noqa: F811
    home, one, spaces = Home(vault), tmp_path / "one", []
    put(one, "CLAUDE.md", "Use tabs.\n")
    for session, url in (("a", None), ("b", "git@git.example:me/one.git")):
        spaces.append(session_space(home, session, COPY, str(repository(one, url)), ROOT))
        copy_instructions(home, spaces[-1], str(one))
    old, new = spaces
    put(vault, old.outer("resource/plan.md"), "Ship in May.\n")
    with Memory.open(vault, embeddings="off"):
        remefs("spaces", "mv", old.name, new.name, "--vault", vault)
        assert [(vault / space.outer("resource/plan.md")).exists() for space in spaces] == [False, True]
        assert new.name in (vault / new.outer(".remefs/space.json")).read_text()
        remefs("undo", "--vault", vault)
    assert [(vault / space.outer("resource/plan.md")).exists() for space in spaces] == [True, False]
    assert all(space.name in (vault / space.outer(".remefs/space.json")).read_text() for space in spaces)
