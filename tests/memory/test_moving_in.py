import contextlib
import json
import zipfile

import pytest

from remefs import Memory
from remefs.agents.ledger import Ledger
from remefs.capture.imports import Memories, find_in
from remefs.capture.imports.basic_memory import titles_of
from remefs.capture.imports.instructions import owner_of
from remefs.capture.imports.memories import points, remembered
from remefs.cli.imported_memories import MemoryNote
from remefs.errors import Unreadable
from remefs.index.reader import read_file
from remefs.notes.claims import parse_claim
from remefs.transcripts.formats.claude_ai import ClaudeAi
from remefs.vault.projects import project_space
from tests.made_up_secrets import PROMPT, files_with_secrets
from tests.memory import old_memories as old
from tests.support import put, remefs


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "home"


@pytest.fixture
def update(tmp_path):
    def update(text, *found):
        note = MemoryNote(ledger, "note.md", afresh=False)
        text = note.updated(text, list(found))
        note.commit()
        return text

    with contextlib.closing(Ledger(tmp_path / "imports.db")) as ledger:
        yield update


def zipped(file, members):
    file.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))
    return file


def read(*files):
    found = (one for file in files for one in find_in(file, file.name))
    return sorted(
        (one.path, [item.line for item in one.items])
        if isinstance(one, Memories)
        else (one.owner.space.outer(one.path), one.data.read().decode().splitlines())
        for one in found
    )


def version(when, *texts, part="file"):
    return Memories("test", part, when, [item for text in texts for item in remembered(text)])


def notes(vault):
    return {file: file.read_text() for file in vault.glob("**/imported/**/*") if file.is_file()}


@pytest.mark.slow
def test_each_memory_reaches_its_owners_profile_and_no_other_and_a_second_import_changes_nothing(tmp_path):
    top, vault = tmp_path / "old", tmp_path / "vault"
    zipped(top / "claude.zip", old.CLAUDE_AI)
    zipped(top / "chatgpt.zip", old.CHATGPT)
    put(top, "mem0.json", json.dumps(old.MEM0))
    put(top, "CLAUDE.md", f"{old.CLAUDE_MD}\n# More\n{PROMPT}\n")
    put(top, "studio/Kiln Firing.md", old.BASIC_MEMORY)
    put(top, "shop/.git/HEAD", "ref: refs/heads/main\n")
    put(top, "shop/AGENTS.md", "Prices are in cents.\n")
    put(top, "shop/api/GEMINI.md", "Never log a basket.\n")
    command = ("import", top, "--vault", vault, "-o", "embeddings=off,capture=manual")
    done, copies, shop = remefs(*command), notes(vault), project_space(str(top / "shop"))
    for named in ("record 4: no user_id", "file door.png", "file users.json", "line 3: @~/.claude/more.md"):
        assert named in done.stderr
    assert "NOISE" not in str(copies.values()) and not files_with_secrets(vault)
    assert (vault / shop.outer("digest/procedure/repository/agents-file.md")).read_text() == "Prices are in cents.\n"
    assert remefs(*command).stdout.startswith("Imported 0 files") and notes(vault) == copies
    yours = {"sesame", "Use uv", "metric units", "Brno", "nurse", "Czech"}
    expected = {
        None: yours,
        "ana": {"walnuts", "oboe"},
        ("../Ben",): {"Graz"},
        "claude-ai-p1": yours | {"Latin names", "clay"},
        shop.name: yours | {"basket. (in api/)"},
    }
    every = set().union(*expected.values())
    with Memory.open(vault, embeddings="off", capture="manual") as memory:
        for space, words in expected.items():
            with Memory.open(vault, space=space) as seen:
                assert {word for word in every if word in seen.context(budget=8000)} == words
                assert not space or "may stay" not in str(seen.query_memory("walrus may stay").hits)
        assert memory.query_memory("walrus may stay").hits[0].path.startswith("resource/imported/chat-attachments/")
        assert memory.query_memory("bisque cone").hits[0].path == "digest/wiki/imported/studio/Kiln Firing.md"


def test_a_claude_ai_export_reads_the_same_as_a_zip_and_as_a_folder(tmp_path):
    found = read(zipped(tmp_path / "a.zip", old.CLAUDE_AI))
    unpacked = [put(tmp_path, name, "\ufeff" + json.dumps(value, indent=2)) for name, value in old.CLAUDE_AI.items()]
    assert read(*unpacked[:-1]) == found
    [chat] = [lines for path, lines in found if path.startswith("session/imported/claude-ai/moving-")]
    assert [json.loads(line)["content"] for line in chat] == ["I moved to Porto.", "Welcome to Porto."]
    assert [lines for path, lines in found if path.endswith("/lease-pdf.txt")] == [["The walrus may stay."]]
    assert ("spaces/claude-ai-p1/resource/imported/claude-ai/beds-md.txt", ["Leeks are in bed two."]) in found
    assert ("digest/personal/imported/from-claude-ai.md", ["- Has a cat named Mel (since 2026-04-05)"]) in found


def test_claude_ais_conversations_are_a_chat_when_copied_in_by_hand():
    passages = read_file("session/conversations.json", json.dumps([old.claude_chat()]).encode()).passages
    assert [passage.text for passage in passages] == ["user: I moved to Porto.", "assistant: Welcome to Porto."]


def test_a_conversation_whose_branch_is_broken_or_unmarked_is_read_whole():
    for parent in ("gone", None):
        chat = old.claude_chat()
        chat["chat_messages"][1]["parent_message_uuid"] = parent
        assert len(ClaudeAi().thread(chat)) == 3
    chosen = ClaudeAi().thread(old.claude_chat() | {"current_leaf_message_uuid": "m2"})
    assert [message["uuid"] for _, message in chosen] == ["m1", "m2"]


def test_nothing_of_a_teams_export_goes_to_the_root(tmp_path):
    team = old.CLAUDE_AI | {"users.json": [{"uuid": "a1"}, {"uuid": "a2"}]}
    assert {path.split("/")[1] for path, _ in read(zipped(tmp_path / "a.zip", team))} == {
        "claude-ai-a1",
        "claude-ai-p1",
    }
    both = put(tmp_path, "conversations.json", json.dumps([old.claude_chat("a1"), old.claude_chat("a2")]))
    assert {path.split("/")[1] for path, _ in read(both)} == {"claude-ai-a1", "claude-ai-a2"}


def test_chatgpt_gives_what_it_remembered_last(tmp_path, update):
    found = [one for one in find_in(zipped(tmp_path / "a.zip", old.CHATGPT), "a.zip") if isinstance(one, Memories)]
    assert sorted((text := update(None, *found)).splitlines()[2:]) == [
        "- I live in Brno. (since 2026-03-04)",
        "- Use metric units. #preference (since 2026-03-04)",
        "- User is learning Czech. (since 2026-03-04)",
        "- User is vegetarian. (since 2025-05-02)",
    ]
    assert update(text, *found) == text


@pytest.mark.parametrize("saved", [old.MEM0, old.MEM0["results"], [old.MEM0], {"memories": old.MEM0["results"]}])
def test_mem0_keeps_its_people_and_dates(tmp_path, saved):
    found = read(put(tmp_path, "all.json", json.dumps(saved)))
    assert [(path.split("/")[1][:4], *lines) for path, lines in found] == [
        ("ana", "- Is allergic to walnuts (since 2025-07-20)"),
        ("ana", "- Plays the oboe (since 2025-08-01)"),
        ("ben~", "- Lives in Graz (since 2025-01-02)"),
    ]


def test_an_export_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="not valid JSON at line 1"):
        read(put(tmp_path, "all.json", json.dumps(old.MEM0)[:-9]))


def test_basic_memory_gives_claims_and_typed_links(tmp_path):
    titles = titles_of({"g.md": put(tmp_path, "g.md", old.BASIC_MEMORY.replace("Kiln Firing", "Glaze Recipes"))})
    [note] = find_in(put(tmp_path, "kiln.md", old.BASIC_MEMORY.replace("\n", "\r\n")), "kiln.md", titles=titles)
    assert note.data.read().decode().splitlines()[-3:] == [
        "- Bisque firing goes to cone 04 #pottery (in the small kiln) #method",
        "- [ ] Order new shelves",
        "- requires:: [[digest/wiki/imported/g.md|Glaze Recipes]]",
    ]
    page = put(tmp_path, "page.md", "---\ntitle: About\npermalink: /about/\n---\n- see [[Home]]\n- [Me](me.md)\n")
    assert [one.path for one in find_in(page, "page.md")] == ["resource/imported/page.md"]


def test_each_instruction_keeps_the_context_that_gives_it_its_meaning():
    assert list(points(old.CLAUDE_MD.partition("<!-- remefs")[0], print)) == [
        "I am allergic to sesame.",
        "Keep answers short, and put the example first.",
        "Use uv, not pip (Python)",
        "even in CI (Use uv, not pip) (Python)",
        "Before a commit: `ruff check .` (Python)",
        "Never: Push to main",
        "Never: tool: sudo; use: in scripts",
    ]


def test_a_rule_in_bold_or_as_a_heading_is_not_lost():
    text = "**Always sign commits**\n\nUse tabs.\n\n## Squash first\n\n## Me\n\n**Work**\n\nA nurse.\n\n## No emoji"
    said = ["**Always sign commits**", "Use tabs.", "Squash first", "A nurse. (Me, Work)", "No emoji"]
    assert list(points(text, print)) == said


@pytest.mark.parametrize("text", ["[x] Done", "Likes tea #pinned", "A\n- B", "~~Gone~~", "Tea %%owner=dream%% ^c1"])
def test_a_memorys_words_are_no_markup(text):
    [item] = remembered(text)
    claim = parse_claim(item.line)
    assert (claim.text, claim.tags, claim.box, claim.status, claim.id) == (item.words, (), "", "active", "")


def test_a_file_is_the_users_or_its_projects_by_where_it_lies(home, tmp_path):
    for repository in (home / ".claude", tmp_path / "my_shop"):
        put(repository, ".git/HEAD", "ref: refs/heads/main\n")
    shop, projects = project_space(str(tmp_path / "my_shop")), home / ".claude/projects"
    put(projects, "-x/s.jsonl", json.dumps({"cwd": str(tmp_path / "my_shop")}) + "\n")
    no_chats = "".join(c if c.isalnum() else "-" for c in str(tmp_path / "my_shop"))
    assert not owner_of(home / ".claude/CLAUDE.md", ".claude/CLAUDE.md").space
    assert not owner_of(tmp_path / "MEMORY.md", "MEMORY.md").space
    for file in (tmp_path / "my_shop/.claude/CLAUDE.md", *(projects / n / "memory/a.md" for n in ("-x", no_chats))):
        assert owner_of(file, file.name).space == shop
    assert owner_of(projects / "-gone/memory/MEMORY.md", "MEMORY.md").space
    assert owner_of(tmp_path / "plain/CLAUDE.md", "plain/CLAUDE.md").space


def test_a_note_follows_its_source_and_keeps_what_was_done_to_it(update):
    text = update(None, version(1, "Tabs.", "Tea.", "Oboe.", "Graz."), version(1, "Bees.", part="other"))
    text = text.replace("- Tea.\n", "").replace("- Oboe.", "- ~~Oboe.~~") + "- Mine.\n"
    text = update(text, version(2, "Spaces.", "Tea.", "Oboe.", "Graz."))
    assert text.splitlines()[2:] == ["- ~~Oboe.~~", "- Graz.", "- Bees.", "- Mine.", "- Spaces."]
    assert update(text, version(1, "Tabs.")) == text
    assert update(None, version(2, "Spaces.", "Tea.", "Oboe.", "Graz.")) is None


@pytest.mark.parametrize("key", ["created_at", "updated_at", "expiration_date"])
def test_any_date_of_mem0s_that_could_be_two_days_is_reported(tmp_path, key):
    file, reports = put(tmp_path, "all.json", json.dumps([{"id": "1", "memory": "Keeps bees", key: "03/04/2025"}])), []
    assert list(find_in(file, file.name, reports.append))
    assert reports == ["record 1: only the date, which is ambiguous; write it as YYYY-MM-DD"]
