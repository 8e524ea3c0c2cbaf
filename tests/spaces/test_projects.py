import pytest

from remefs import Memory
from remefs.agents.projects import copy_instructions, loaded_copies, session_space
from remefs.spaces import ROOT, Space
from remefs.vault.home import Home
from remefs.vault.projects import past_project_space
from tests.agents.conftest import scratch_home, vault  # noqa: F401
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
