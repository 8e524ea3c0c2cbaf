import hashlib
import json
import re
import shutil

import pytest

from remefs import Memory
from remefs.agents.base import HookEvent
from remefs.agents.claude_code import ClaudeCode
from remefs.agents.hook import Hook
from remefs.agents.projects import copy_instructions, loaded_copies, make_project
from remefs.spaces import ROOT, Space
from remefs.vault.home import Home
from remefs.vault.projects import past_project_space
from tests.agents import conftest
from tests.agents.events import COPY, line
from tests.spaces.repositories import repository, space_of, told, transcript
from tests.support import put, remefs
from tests.transcripts import chats

pytestmark = pytest.mark.slow
scratch_home, vault = conftest.scratch_home, conftest.vault


def fire(vault, kind, cwd, text="", session="s1", space=ROOT):
    """One hook, in this process. The session's transcript lies beside the vault."""
    event = HookEvent(kind, kind, session, str(vault.parent / f"{session}.jsonl"), text, cwd=str(cwd))
    return Hook(Home(vault), ClaudeCode(), event, [], [], space).answer()


def says(vault, cwd, text, session="s1"):
    with (vault.parent / f"{session}.jsonl").open("a") as file:
        file.write(line("user", text, f"{session}-{text}", cwd=str(cwd)))


def turn(vault, cwd, text, session="s1", space=ROOT):
    says(vault, cwd, text, session)
    fire(vault, "record", cwd, session=session, space=space)


def holders(vault, word):
    counts = {file: file.read_text().count(f'"{word}"') for file in vault.glob("**/session/claude_code/*")}
    return [Space.of(str(file.relative_to(vault))) for file, count in counts.items() for _ in range(count)]


@pytest.fixture
def owner(vault):
    with Memory.open(vault, capture="manual", dream="off") as memory:
        yield memory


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


@pytest.mark.parametrize("written_first", [False, True])
def test_each_turn_keeps_to_the_repository_that_it_was_said_in(tmp_path, vault, owner, written_first):
    one, two = repository(tmp_path / "one"), repository(tmp_path / "two")
    for folder, rule in ((one, "Indent with tabs."), (two, "Indent with blanks.")):
        put(folder, "CLAUDE.md", rule)
    fire(vault, "start", one)
    turn(vault, one, "First")
    says(vault, one, "Interrupted")
    if written_first:
        says(vault, two, "Second")
    context = fire(vault, "prompt", two, "How do we indent?")
    assert "blanks" in context and "tabs" not in context and space_of(two).name in context
    turn(vault, two, "Second")
    assert space_of(two).name not in fire(vault, "prompt", two, "Go on")
    fire(vault, "prompt", one, "Back")
    turn(vault, one, "Third")
    for word, folder in (("First", one), ("Interrupted", one), ("Second", two), ("Third", one)):
        assert holders(vault, word) == [space_of(folder)]


def test_a_look_into_another_checkout_moves_no_session(tmp_path, vault, owner):
    one = repository(tmp_path / "one")
    fire(vault, "start", one)
    turn(vault, repository(tmp_path / "library"), "Looked")
    inner, fetched = (repository(tmp_path / path) for path in ("one/libs/submodule", ".cargo/git/checkouts/serde"))
    for cwd in (inner, fetched, tmp_path):
        fire(vault, "prompt", cwd, "Go on")
        turn(vault, cwd, cwd.name)
    assert [row["name"] for row in owner.spaces()] == [space_of(one).name]
    assert holders(vault, "Looked") == holders(vault, "serde") == [space_of(one)]


def test_an_older_session_and_a_fixed_space_stay_as_they_are(tmp_path, vault, owner):
    one, work = repository(tmp_path / "one"), Space.named("work")
    put(vault, COPY, "")
    turn(vault, one, "Old")
    turn(vault, one, "Fixed", "s2", work)
    assert (holders(vault, "Old"), holders(vault, "Fixed")) == ([ROOT], [work])


def test_a_vault_with_its_own_spaces_folder_keeps_to_the_root(tmp_path, vault):
    put(vault, "spaces/kitchen/plan.md", "Tiles.\n")
    with Memory.open(vault):
        turn(vault, repository(tmp_path / "one"), "Hello")
    assert holders(vault, "Hello") == [ROOT]


def clone(folder, url=None):
    if not (folder / ".git/description").exists():
        put(folder, ".git/description", "Unnamed repository\n")
    return repository(folder, url)


def test_memory_follows_a_checkout_to_its_new_remote(tmp_path, vault, owner):
    one = clone(tmp_path / "one")
    turn(vault, one, "Local")
    turn(vault, clone(one, "git@git.example:me/one.git"), "Pushed")
    fire(vault, "start", clone(one, "git@git.example:team/uno.git"), session="s2")
    assert holders(vault, "Local") == holders(vault, "Pushed") == [space_of(one)]
    assert [row["name"] for row in owner.spaces()] == [space_of(one).name]


@pytest.mark.parametrize(
    "reason", ["another repository", "another clone", "a former clone", "another machine", "taken"]
)
def test_memory_that_may_be_anothers_does_not_follow(tmp_path, vault, owner, reason):
    old, new = "git@git.example:me/template.git", "git@git.example:client/shop.git"
    before = space_of(one := clone(tmp_path / "one", old))
    turn(vault, one, "Before")
    if reason == "another repository":
        shutil.rmtree(one)
    elif reason == "another machine":
        put(vault, before.outer("session/claude_code/far.jsonl"), line("user", "Far", "far"))
    else:
        turn(vault, clone(tmp_path / "two", new if reason == "taken" else old), "Other", "s2")
    if reason == "a former clone":
        turn(vault, clone(tmp_path / "two", "git@git.example:rival/shop.git"), "Gone", "s4")
    turn(vault, clone(one, new), "After", "s3")
    assert (holders(vault, "Before"), holders(vault, "After")) == ([before], [space_of(one)])


def test_an_erase_keeps_sessions_in_their_projects_and_no_name_of_what_goes(tmp_path, vault, owner):
    one, gone = clone(tmp_path / "one"), clone(tmp_path / "zebulon")
    turn(vault, tmp_path, "Outside")
    turn(vault, one, "Inside")
    turn(vault, gone, "Secret", "s2")
    remefs("erase", "--space", space_of(gone).name, "--vault", vault, "--yes")
    turn(vault, tmp_path, "Later")
    assert holders(vault, "Later") == [space_of(one)]
    assert not [file for file in vault.rglob("*") if file.is_file() and b"zebulon" in file.read_bytes()]


def test_a_repositorys_instructions_are_copied_but_not_through_a_link_that_leaves_it(tmp_path, vault):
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


def test_a_vault_that_is_open_with_only_still_recalls_in_a_repository(tmp_path, vault):
    with Memory.open(vault, only="digest") as memory:
        assert memory.query_memory("deploys").hits
        assert "Tuesdays" in told(vault, repository(tmp_path / "one"), "UserPromptSubmit", prompt="When do we deploy?")


def test_connect_fixes_a_space_and_keeps_it(tmp_path, vault):
    remefs("connect", "claude-code", "--vault", vault, "--space", "work", "-o", "embeddings=off")
    assert "Already connected" in remefs("connect", "claude-code").stdout
    assert "--space=work" in (tmp_path / "home/.claude/settings.json").read_text()


def test_import_sorts_chats_by_their_working_folder_once(tmp_path, vault):
    one, gone = repository(tmp_path / "one"), tmp_path / "gone"
    for name, cwd in (("a", one), ("b", gone), ("c", tmp_path), ("d", one)):
        put(tmp_path, f"chats/{name}.jsonl", transcript(cwd, f"This is chat {name}."))
    put(vault, "session/imported/d.jsonl", (tmp_path / "chats/d.jsonl").read_text())
    assert "Imported 3 files" in remefs("import", tmp_path / "chats", "--vault", vault).stdout
    assert "Imported 0 files" in remefs("import", tmp_path / "chats", "--vault", vault).stdout
    spaces = zip("abcd", (space_of(one), past_project_space(str(gone)), ROOT, ROOT), strict=True)
    expected = {vault / space.outer(f"session/imported/{name}.jsonl") for name, space in spaces}
    assert set(vault.glob("**/session/imported/*")) == expected


def test_import_tells_the_project_of_cursors_and_geminis_chats_by_their_place(tmp_path, vault):
    shop, blog = repository(tmp_path / "code/my_shop.v2"), repository(tmp_path / "code/blog")
    twins = [repository(tmp_path / name) for name in ("code/a-b", "code/a/b")]
    for name, folder in (("c-shop", shop), ("c-twin", twins[0]), ("c-gone", "/gone/x"), ("c-gone2", "/gone/x")):
        slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
        text = "".join(f"{json.dumps(record)}\n" for record in chats.CURSOR)
        put(tmp_path, f"old/cursor/projects/{slug}/agent-transcripts/{name}/{name}.jsonl", text)
    put(tmp_path, "old/gemini/projects.json", json.dumps({"projects": {str(blog): "blog"}}))
    put(tmp_path, "old/gemini/tmp/shop/.project_root", f"{shop}\r\n")
    hashed = hashlib.sha256(bytes(blog)).hexdigest()
    said = {"id": "1", "type": "user", "content": "We use tabs."}
    for folder, name in (("shop", "g-shop"), ("blog", "g-blog"), (hashed, "g-hash"), ("aa", "g-lost")):
        chat = {"sessionId": name, "projectHash": folder, "messages": [said]}
        put(tmp_path, f"old/gemini/tmp/{folder}/chats/{name}.json", json.dumps(chat, indent=2))
    log = f"{json.dumps(chats.GEMINI_HEADER)}\n{json.dumps(said)}\n"
    put(tmp_path, "old/gemini/tmp/other/chats/g-log.jsonl", log)
    assert "Imported 9 files" in remefs("import", tmp_path / "old", "--vault", vault).stdout
    assert "Imported 0 files" in remefs("import", tmp_path / "old", "--vault", vault).stdout
    where = {file.stem: Space.of(str(file.relative_to(vault))) for file in vault.glob("**/session/**/[cg]-*.json*")}
    assert where["c-shop"] == where["g-shop"] == space_of(shop) and where["c-gone"] == where["c-gone2"]
    assert where["g-blog"] == where["g-hash"] == space_of(blog)
    own = {where[name] for name in ("c-twin", "c-gone", "g-lost", "g-log")}
    assert len(own - {ROOT, *map(space_of, (shop, blog, *twins))}) == 4
    assert all('"project"' in (vault / space.outer(".remefs/space.json")).read_text() for space in own)


@pytest.mark.parametrize("ledger_is_lost", [False, True])
def test_a_session_that_enters_a_repository_goes_on_in_its_space(tmp_path, vault, owner, ledger_is_lost):
    home, api, file = Home(vault), repository(tmp_path / "code/api"), tmp_path / "s1.jsonl"

    def stop(cwd, text, reply):
        file.write_text(text)
        fire(vault, "record", cwd, reply)

    text = '{"type": "summary", "summary": "Outset"}\n' + line("user", "Outside", "u1")
    stop(api.parent, text, "Early")
    if ledger_is_lost:
        (home.local / "hooks.db").unlink()
    stop(api, text := text + line("assistant", "Early", "a1") + line("user", "Inside", "u2"), "")
    stop(api.parent, text + line("user", "Later", "u3"), "")
    words = ("Outset", "Outside", "Early", "Inside", "Later")
    for space, counts in ((ROOT, [1, 1, 1, 0, 0]), (space_of(api), [0, 0, 0, 1, 1])):
        assert list(map((vault / space.outer(COPY)).read_text().count, words)) == counts
    assert [space_of(api).name in fire(vault, "prompt", api, "Go on") for _ in range(2)] == [True, False]


def test_what_rose_and_was_erased_does_not_rise_again(tmp_path, vault):
    one = repository(tmp_path / "one")
    make_project(Home(vault), space := space_of(one))
    put(vault, space.outer(COPY), transcript(one, "My name is Ines."))
    with Memory.open(vault, embeddings="off") as memory:
        memory.compact_memory()
        (risen,) = (vault / "session/risen").rglob("*.jsonl")
        remefs("erase", risen.relative_to(vault), "--vault", vault, "--yes")
        put(vault, space.outer(COPY), transcript(one, "My name is Ines.", "In every repo, sign the commits."))
        memory.compact_memory()
    assert "sign the commits" in risen.read_text() and "Ines" not in risen.read_text()


def test_a_project_moves_to_the_space_that_a_hook_made_for_its_new_remote(tmp_path, vault):
    home, one, spaces = Home(vault), tmp_path / "one", []
    put(one, "CLAUDE.md", "Use tabs.\n")
    for url in (None, "git@git.example:me/one.git"):
        spaces.append(space_of(repository(one, url)))
        make_project(home, spaces[-1])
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
