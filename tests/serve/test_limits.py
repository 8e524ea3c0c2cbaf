"""What a limited token can learn and change, by every operation in the table."""

import itertools
import re
from types import SimpleNamespace

import pytest

from remefs.api.operations import PUBLIC
from remefs.api.schema import arguments_of
from remefs.serve.tokens import Principal, Tokens
from remefs.vault.access import Access
from tests.serve.serving import served
from tests.support import put, remefs

pytestmark = pytest.mark.slow

SECRET = re.compile("xylophonist|quokka|机密", re.IGNORECASE)
"""Words, and a file's name, that stand only where the token may not look, and in no request."""
MESSAGE = {"role": "user", "content": "what about the tea budget?"}


def hide(vault):
    text = "The tea budget goes to the xylophonist. 茶的预算是机密。 See [[team/plan.md]].\n"
    for path in ("private/pay.md", "private/quokka.md", "teammates/quokka.md", "Team/quokka.md", "MEMORY.md"):
        put(vault, path, f"---\ntags: [tea]\n---\n# Pay\n{text * 2}- [ ] pay the xylophonist for tea\n")
    put(vault, "digest/personal/quokka.md", "- I prefer tea with a xylophonist [kind:: preference] ^c-aaaaaa\n")
    put(vault, "session/talk.jsonl", '{"role": "user", "content": "I prefer tea with the xylophonist"}\n')
    put(vault, "private/quokka.pdf", b"%PDF-1.4 broken")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Ann's vault has a team's folder and private ones. Bob's is beside it, and both lie inside a third."""
    top = tmp_path_factory.mktemp("limits")
    root = top / "tenants"
    put(top, ".remefs/local/format", "1\n")
    for name in ("ann", "bob"):
        hide(root / name)
    for name in ("ann", "cat"):
        links = "[[private/pay.md]] [[pay#L5]] [[../../bob/private/pay.md]] [[team/link.md]] [[session/talk.jsonl#L1]]"
        put(root, f"{name}/team/plan.md", f"# Plan\nThe tea budget is open. 茶的预算。 {links}\n")
        put(root, f"{name}/session/ours/chat.jsonl", '{"role": "user", "content": "the tea budget"}\n')
        other = root / ("ann" if name == "ann" else "bob")
        (root / name / "team/link.md").symlink_to(other / "private/pay.md")
        (root / name / "team/door").symlink_to(other / "private")
        (root / name / "session/ours/link.jsonl").symlink_to(other / "session/talk.jsonl")
    (root / "alias").symlink_to(root / "bob")
    (root / "hollow").mkdir()
    (root / "hollow/.remefs").symlink_to(root / "bob/.remefs")
    tokens = Tokens(root, many=True)
    holders = [Principal("cat", tenant="cat"), Principal("team", Access(("team", "session/ours")), "ann")]
    holders += [Principal("reader", Access(write=False), "bob")]
    made = {principal.label: tokens.add(principal) for principal in holders}
    with served("--vaults", root, "-o", "embeddings=off,capture=manual") as server:

        def call(token, vault, operation, /, **arguments):
            return server.request("POST", f"/vaults/{vault}/v1/{operation}", arguments, token=made.get(token, token))

        changes = {}
        for name in ("ann", "bob"):
            assert call(None, name, "add", path="private/pay.md", text="the xylophonist got a raise").status == 200
            changes[name] = call(None, name, "history", limit=1).json["changes"][0]["change"]
            assert SECRET.search(call(None, name, "search", query="tea budget").text)
        yield SimpleNamespace(root=root, server=server, call=call, changes=changes, tokens=made)


def attempts(world, tenant):
    """Every operation, with each argument that names something pointed at what is hidden."""
    paths = ["private/pay.md", "team/../private/pay.md", "../bob/private/pay.md", f"{world.root}/bob/private/pay.md"]
    paths += ["team/link.md", "team/door/pay.md", "team/door/new.md", "team/door", "private", "..", "", "team/plan.md"]
    values = {
        "query": ["tea budget", "tea xylophonst", "xylophon", "茶的预算", "tea in=private", ""],
        "options": [{}, {"in": "private"}, {"in": "../bob"}, {"in": "Team"}, {"hops": 2}, {"tag": "tea"}],
        "session": ["talk", "../../bob/session/talk", "ours/../talk", "ours/link", "ours/chat", "tal"],
        "change": [world.changes[tenant], world.changes[tenant][:4], "private/pay.md"],
        "name": ["../../bob/private/pay.md"],
        "claim": ["tea", "prefer tea", "^c-aaaaaa", "digest/personal/quokka.md#L1", "MEMORY.md#L7"],
        "passages": [["tea"]],
        "accept": [True],
        "id": ["shop"],
        "verdict": ["good"],
        "text": ["The tea budget"],
        "old": ["# Pay"],
        "new": ["# Changed"],
    } | dict.fromkeys(("path", "folder", "around"), paths)
    for name, operation in PUBLIC.items():
        fields = arguments_of(operation.function).model_fields
        known = values | {"messages": [[MESSAGE]]} if name == "record" else values
        known = known | {"version": ["0"], "action": ["end"]} if name in ("claim", "amend") else known
        assert not [key for key, field in fields.items() if field.is_required() and key not in known], name
        keys = [key for key in fields if key in known]
        for chosen in itertools.product(*(known[key] for key in keys)):
            yield name, dict(zip(keys, chosen, strict=True))
    yield from (("delete", {"path": path}) for path in paths[:-1])


def files(vault, *but):
    left_out = tuple(f"{vault}/{name}/" for name in (".remefs/local", "metadata", *but))
    return {
        file: file.read_bytes() for file in vault.rglob("*") if not str(file).startswith(left_out) and file.is_file()
    }


def leaks(world, token, vault, tenant):
    answers = [(name, given, world.call(token, vault, name, **given)) for name, given in attempts(world, tenant)]
    assert any(answer.status == 200 and "is open" in answer.text for *_, answer in answers)
    return [(name, given, a.text) for name, given, a in answers if SECRET.search(a.text) or a.status >= 500]


@pytest.mark.slow
def test_a_tenant_reads_and_writes_nothing_of_another_from_its_own_vault(world):
    before = files(world.root / "bob")
    assert leaks(world, "cat", "cat", "bob") == []
    assert files(world.root / "bob") == before


def test_another_tenants_vault_is_as_good_as_absent(world):
    for name, given in dict(attempts(world, "bob")).items():
        there, absent = (world.call("cat", vault, name, **given) for vault in ("bob", "eve"))
        assert (there.status, there.text.replace("bob", "eve")) == (404, absent.text)
    assert world.server.request("GET", "/v1/vaults", token=world.tokens["cat"]).json == {"vaults": ["cat"]}
    assert world.server.request("GET", "/metrics", token=world.tokens["cat"]).status == 403
    assert not re.search(r"\b(ann|bob|cat)\b", world.server.request("GET", "/metrics").text)


@pytest.mark.parametrize(
    "name", ["..", ".", "%2e%2e", "cat/../bob", "cat%2F..%2Fbob", "bob%00", "alias", "hollow", "eve"]
)
def test_a_name_or_a_symlink_leads_to_no_other_vault(world, name):
    for token in ("cat", None):
        assert world.call(token, name, "read", path="private/pay.md").status == 404
    assert world.server.request("GET", "/v1/vaults").json == {"vaults": ["ann", "bob", "cat"]}
    assert not (world.root / "eve").exists()


def test_a_vault_further_up_is_not_taken_for_the_tenants(world):
    assert world.call("cat", "cat", "status").json["vault"] == str(world.root / "cat")
    assert world.server.request("POST", "/v1/status").status == 404


def test_a_token_for_some_folders_learns_and_changes_nothing_of_others(world):
    before = files(world.root / "ann", "team", "session/ours")
    assert leaks(world, "team", "ann", "ann") == []
    assert files(world.root / "ann", "team", "session/ours") == before
    assert "private" not in world.call("team", "ann", "browse").text + world.call("team", "ann", "graph").text


def test_what_is_hidden_gets_the_same_answer_as_what_is_absent(world):
    swaps = {"private": "nowhere", "talk": "mute", world.changes["ann"]: "0123456789"}
    for name, given in attempts(world, "ann"):
        for key, value in given.items():
            real = next((word for word in swaps if isinstance(value, str) and value.startswith(word)), None)
            if real:
                hidden = world.call("team", "ann", name, **given)
                absent = world.call("team", "ann", name, **given | {key: value.replace(real, swaps[real])})
                assert (hidden.status, hidden.text.replace(real, swaps[real])) == (absent.status, absent.text)


def test_a_change_that_reaches_further_shows_only_its_own_part_and_cannot_be_undone(world):
    vault = world.root / "ann"
    put(vault, "private/quokka-list.md", "[[team/old.md]]\n")
    assert world.call("team", "ann", "save", path="team/old.md", text="moves\n").status == 200
    remefs("mv", "--vault", vault, "team/old.md", "team/new.md")
    change = world.call("team", "ann", "history", path="team/new.md").json["changes"][0]["change"]
    assert world.call(None, "ann", "delete", path="private/quokka-list.md").status == 200
    assert SECRET.search(world.call(None, "ann", "diff", change=change).text)
    undone, shown = (world.call("team", "ann", name, change=change) for name in ("undo", "diff"))
    assert undone.status == 403
    assert not SECRET.search(undone.text + shown.text + world.call("team", "ann", "history").text)


def test_the_query_narrows_a_token_and_never_widens_it(world):
    assert world.call("team", "ann", "read?folder=private", path="private/pay.md").status == 403
    assert world.call(None, "ann", "read?folder=team&folder=daily", path="private/pay.md").status == 404
    assert world.call("reader", "bob", "add?write=true", text="x").status == 403
    assert world.call(None, "bob", "add?write=false", text="x").status == 403
    for slip in ("folders=team", "write=no", "folder=", "folder=.."):
        assert world.call(None, "ann", f"status?{slip}").status == 400


def test_a_token_that_only_reads_changes_nothing(world):
    before = files(world.root / "bob"), world.call(None, "bob", "history").json
    for name, given in attempts(world, "bob"):
        if name == "window":
            given |= {"summarize_when_compact": True, "budget": 50}
        status = world.call("reader", "bob", name, **given).status
        assert status == 403 if PUBLIC[name].writes else status < 500
    assert (files(world.root / "bob"), world.call(None, "bob", "history").json) == before


def test_history_names_the_tokens_label(world):
    for token in ("team", None) * 6:
        assert world.call(token, "ann", "add", text="signed", path="team/signed.md").status == 200
    changes = world.call("team", "ann", "history", path="team/signed.md").json["changes"]
    assert [change["user"] == "team" for change in changes] == [False, True] * 6
    assert {change["program"] for change in changes} == {"serve"}
