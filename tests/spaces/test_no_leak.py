"""Two vaults differ only in what a caller may not see, and that caller cannot tell them apart."""

import contextlib
import functools
import json
import os
import random
import re
import time
from typing import NamedTuple

import pytest

from remefs import Memory
from remefs.api.operations import OPERATIONS, PUBLIC
from remefs.context.beliefs import show
from remefs.errors import NotFound, RemefsError
from remefs.middleware import Layer, Permit, Recall, wrap
from remefs.notes.claims import parse_claim
from remefs.notes.masks import Mask
from remefs.rpc.owner import Owner
from remefs.serve.tokens import Principal, Tokens
from remefs.spaces import Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import Author
from remefs.vault.home import Home
from tests.mount.tools import watchdog
from tests.serve.conftest import own_state  # noqa: F401
from tests.serve.serving import served
from tests.support import put, remefs

SHOP, ANA, BEN = "spaces/shop/", "spaces/shop/spaces/ana/", "spaces/shop/spaces/ben/"
OPTIONS = {"embeddings": "off", "capture": "manual", "dream": "off"}
WORDS = ["parking", "kowalski", "kowalsky", "nowakski", "returns", "porto", "salary", "free"]
QUESTIONS = ["parking kowalski", "is parking free in Porto?", "kowalsky salary", '"parking is free" nowakski']
NOTE = (
    "# Parking\n\n- Parking is free. See [[secret]], [[hr/secret.md]] and [[digest/wiki/secret.md]]. #fact ^c00000001\n"
)
PARKING = show(parse_claim(NOTE.splitlines()[-1]), Mask()).version
CHAT = '{"role": "user", "content": "I live in Porto.", "timestamp": "2025-03-01T10:00:00"}\n'
CLAIMS, DAY, CARD = "digest/wiki/secret.md", "daily/2025-03-01.md", "daily/2025-03-01/secret.md"


class Limit(NamedTuple):
    access: Access
    seen: list[str]
    hidden: list[str]


SPACE = Limit(
    Access(space=Space.named("shop/ana")),
    [ANA + "digest/wiki/parking.md", ANA + "session/ana/a.jsonl", SHOP + "resource/parking.md"],
    [BEN + CLAIMS, BEN + "session/b.jsonl", SHOP + CLAIMS, SHOP + DAY, SHOP + CARD, CLAIMS, ANA + "spaces/x/a.md"],
)
FOLDERS = Limit(
    Access(("digest/wiki", "session/ana", "resource")),
    ["digest/wiki/parking.md", "session/ana/a.jsonl"],
    ["hr/secret.md", "digest/personal/secret.md", CARD, BEN + CLAIMS, "session/b.jsonl", CLAIMS],
)
PLAIN_FOLDERS = Limit(
    Access(("digest/wiki", "session")),
    ["digest/wiki/parking.md", "session/ana/a.jsonl"],
    ["hr/secret.md", "digest/personal/secret.md", CARD, BEN + CLAIMS, "resource/secret.md"],
)
PART_OF_SESSION = Limit(
    Access(("session/ana", "daily", "digest")),
    ["digest/wiki/parking.md", "session/ana/a.jsonl", "daily/2025-02-01.md"],
    ["session/b.jsonl", CLAIMS, "digest/personal/secret.md", DAY, CARD, "hr/secret.md"],
)


def calls(hidden, scratch):
    """Each operation, with arguments that aim at what is seen and at what is not."""
    own, now = "digest/wiki/parking.md", time.time() + 3600
    paths = [own, *hidden[:3], CLAIMS, CARD, f"@above/{CLAIMS}", f"@above/{DAY}"]
    folders = ["", "daily", "daily/2025-03-01", "digest", "hr", "session", "spaces", "@above", "@above/daily"]
    for name in (
        "read",
        "open_edit",
        "links",
        "links_page",
        "text_page",
        "note_outline",
        "content",
        "has_history",
        "history_page",
    ):
        yield from ((name, {"path": path}) for path in paths)
    yield from (("picture", {"path": path}) for path in paths)
    for name in ("kind", "past_kind", "history"):
        yield from ((name, {"path": path}) for path in paths + folders * (name != "kind"))
    for folder in folders:
        yield from (("browse", {"folder": folder}), ("folder_outline", {"folder": folder}))
        yield "past_names", {"path": folder, "moment": now}
    yield from (("past_content", {"path": path, "moment": now}) for path in paths)
    for question in QUESTIONS:
        yield "search", {"query": question, "rendered": True}
        yield "reply", {"text": question, "options": [], "as_json": False}
        yield "context", {"query": question}
        yield "preview", {"prompt": question, "standing": True}
    question = QUESTIONS[0]
    for options in ({"in": "digest"}, {"in": "hr"}, {"hops": 1, "k": 1}, {"tag": "fact"}, {"asof": "2025-04-01"}):
        yield "search", {"query": question, "options": options}
    yield "filter", {"query": question, "passages": ["Parking is free."]}
    yield "mask", {"text": question}
    for session in ("ana/a", "b"):
        yield from (("window", {"session": session}), ("summary", {"session": session}))
        yield "window_page", {"session": session, "budget": 500}
    for name in ("profile", "proactive", "graph", "reviews", "status", "proposal_names", "dream_page", "pending_page"):
        yield name, {}
    yield from (("status_page", {"as_json": True}), ("status_page", {}))
    yield from (("project", {"id": "shop"}), ("sync_trouble", {"sending": None}))
    yield "review_page", {"names": []}
    yield "decide", {"name": "r000000000000", "accept": True}
    yield "log", {"path": "", "since": None, "limit": 1, "diffs": True, "as_json": False}
    yield from (("feedback", {"verdict": "good", "path": path}) for path in paths)
    yield from (("graph", {"around": path}) for path in paths)
    yield from (("beliefs", {}), ("claims", {}), ("claims", {"which": "changed"}), ("claims", {"words": "salary"}))
    for path in paths:
        yield "claim", {"path": path, "version": PARKING}
        yield "amend", {"path": path, "version": PARKING, "action": "unpin"}
    yield "forget", {"claim": "^c00000002"}
    yield "correct", {"claim": "kowalski salary", "text": "Nothing."}
    yield "add", {"text": "Parking is behind the shop.", "path": own}
    yield "record", {"session": "ana/a", "messages": [json.loads(CHAT)]}
    yield "save", {"path": "digest/wiki/new.md", "text": "- One.\n"}
    yield "save_edit", {"path": "digest/wiki/new.md", "base": "- One.\n", "text": "- One.\n- More.\n"}
    yield "update", {"path": "digest/wiki/new.md", "old": "One", "new": "Two"}
    yield "rename", {"path": "digest/wiki/new.md", "new": "digest/wiki/newer.md"}
    yield "upload", {"path": "digest/wiki/new.md", "file": __file__}
    yield "upload", {"path": "hr/secret.md"}
    yield "delete", {"path": "digest/wiki/new.md"}
    yield from (("diff", {"change": "LAST"}), ("undo", {"change": "LAST"}))
    yield "revert", {"names": ["digest/wiki/new.md"] * 2, "since": None, "dry_run": True}
    yield "history", {"limit": 2}
    for name in ("progress", "mountpoint", "check", "join", "sync", "spaces", "erasures", "policy", "cases"):
        yield name, {}
    for name in ("corrections", "trajectories", "taste_report", "learn_taste", "reset_taste"):
        yield name, {}
    yield "wait_for_index", {"seconds": 30}
    yield "adopt", {"policy": "{}"}
    yield "adopt_redo", {"scratch": str(scratch), "read": {}, "erased_before": 0}
    yield "lend_vectors", {"file": str(scratch / "lent.db")}
    yield "sort_spaces", {"dry_run": True}
    yield "move_space", {"old": ["shop", "ben"], "new": ["shop", "cy"]}
    for path in hidden[:2]:
        yield from ((name, {"path": path}) for name in ("erase_preview", "erase"))
        yield from (("move", {"old": path, "new": "digest/wiki/moved.md"}), ("exported", {"tops": [path]}))
    yield from ((name, {}) for name in ("capture", "dream", "compact", "profile"))


# The ids of changes and processes, and times.
_VARYING = re.compile(r'\b[0-9a-f]{10}\b(\.\d+)?|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*|\d+(\.\d+)? m?s\b|"pid": \d+')


def hidden_text(path, words):
    if path.endswith(".jsonl"):
        return CHAT.replace("Porto", words)
    if path.endswith(DAY):
        return f"<!-- notes:auto -->\n- [[{CARD}]] description: {words}\n<!-- /notes:auto -->\n"
    return f"# {words}\n\n- [ ] {words}, as [[parking]] says. #fact [[session/b.jsonl#L1]] ^c00000002\n"


def build(root, limit, seed):
    """With no seed, there is only what the caller sees."""
    put(root, SHOP + ".remefs/space.json", '{"format": 1, "id": "shop", "kind": "person"}\n')
    with opened(root) as owner:
        owner.app.archive.catch_up()
        for path in limit.seen:
            os.utime(put(root, path, CHAT if path.endswith(".jsonl") else NOTE), (1e9, 1e9))
            owner.app.archive.catch_up()  # History has them in this order.
        if seed is not None:
            chance = random.Random(seed)
            for path in [*limit.hidden, *chance.sample(limit.hidden, 2)]:
                put(root, path, hidden_text(path, " ".join(chance.choices(WORDS, k=chance.randint(2, 6)))))
                owner.app.archive.catch_up()
            (root / chance.choice(limit.hidden[3:])).unlink()
            put(root, f"{os.path.dirname(limit.hidden[0])}/damaged.md", b"\0\xff\0")
            owner.app.archive.catch_up()


@contextlib.contextmanager
def opened(root, **options):
    (home := Home(root)).acquire()
    with contextlib.closing(Owner(home, OPTIONS | options, brief=True)) as owner:
        assert owner.app.engine.wait_idle(120)
        yield owner


@contextlib.contextmanager
def directly(root, limit, **options):
    """As a program calls the public operations, and a command or a view the others."""
    access = Access() if "only" in options else limit.access
    with opened(root, **options) as owner:

        def call(name, /, **arguments):
            owner.app.vault.watcher.drain()
            owner.app.archive.catch_up()
            assert owner.app.engine.wait_idle(120)
            return owner.call(name, Caller(Author("ana", "test"), access, is_program=name in PUBLIC), **arguments)

        yield call


def with_only(root, limit):
    return directly(root, limit, only=":".join(limit.access.folders))


def with_vectors(root, limit):
    return directly(root, limit, embeddings="on")


@contextlib.contextmanager
def by_permit(root, limit):
    class Inside(Layer):
        def before(self, call):
            self.memory = call.memory

    def call(name, /, **arguments):
        if name == "context":  # As the model is given it.
            return chat(arguments["query"])
        return inside.memory._transport.call(name, **arguments)

    with Memory.open(root, **OPTIONS) as memory:
        permit, inside = Permit(limit.access.folders), Inside()
        chat = wrap(lambda messages: json.dumps(messages), memory, permit, inside, Recall())
        chat("Hello.")
        yield call


def replies(way, root, limit, seed):
    build(root, limit, seed)
    (scratch := root.with_name(f"{root.name}-scratch")).mkdir()
    with way(root, limit) as call:

        def ask(name, arguments):
            if arguments.get("change") == "LAST":
                arguments = {"change": call("history", limit=1)["changes"][0]["change"]}
            try:
                return call(name, **arguments)
            except (RemefsError, OSError) as error:
                return f"{type(error).__name__}: {error}"

        said = [f"{name} {given.get('path')} {ask(name, given)}" for name, given in calls(limit.hidden, scratch)]
    return [_VARYING.sub("…", reply.replace(str(root), "VAULT")) for reply in said]


def assert_same(alone, *others):
    for beside in others:
        differences = [f"{one}\n{other}" for one, other in zip(alone, beside, strict=True) if one != other]
        assert not differences, "\n\n".join(differences)
    assert "Parking is free" in alone[0]


CALLERS = {
    "a space": (directly, SPACE, [1, 2]),
    "part of session": (directly, PART_OF_SESSION, [3, 4]),
    "only": (with_only, PLAIN_FOLDERS, [5, 6]),
    "Permit": (by_permit, FOLDERS, [7, 8]),
    "a space with vectors": (with_vectors, SPACE, [9]),
}


@pytest.mark.slow
@pytest.mark.parametrize("caller", CALLERS)
def test_replies_do_not_depend_on_hidden_files(tmp_path, caller):
    way, limit, seeds = CALLERS[caller]
    alone, *others = (replies(way, tmp_path / f"vault-{seed}", limit, seed) for seed in (None, *seeds))
    assert_same(alone, *others)
    assert any("'meaning'" in reply for reply in alone) == (way is with_vectors)


@pytest.mark.slow
def test_a_folder_tokens_replies_do_not_depend_on_hidden_files(tmp_path):
    token = Tokens(tmp_path, many=True).add(Principal("ana", PLAIN_FOLDERS.access))
    with served("--vaults", tmp_path, "-o", ",".join(map("=".join, OPTIONS.items()))) as server:

        def call(tenant, name, /, **arguments):
            answer = server.request("POST", f"/vaults/{tenant}/v1/{name}", arguments, token=token)
            return answer.json if answer.status == 200 else (answer.status, answer.text)

        def by_token(root, limit):
            return contextlib.nullcontext(functools.partial(call, root.name))

        assert_same(*(replies(by_token, tmp_path / f"v{seed or 0}", PLAIN_FOLDERS, seed) for seed in (None, 10, 11)))


@pytest.mark.slow
def test_a_mount_with_only_does_not_depend_on_hidden_files(mounts, tmp_path):
    paths = ["digest/wiki/parking.md", *PLAIN_FOLDERS.hidden]
    pages = [f"{view}{path}" for path in paths for view in ("", "view/links/", "view/history/", "view/text/")]
    pages += [f"search/{question}.{kind}" for question in QUESTIONS for kind in ("md", "json")]
    pages += [f"view/{name}.md" for name in ("status", "profile", "proactive", "pending", "dream", "outline")]
    pages += ["view/status.json", "metadata/index.json", "", "digest", "view/at/0s", "view/review"]

    def shown(mount, page):
        try:
            text = str(sorted(os.listdir(path))) if (path := mount / page).is_dir() else path.read_text()
        except OSError as error:
            text = error.strerror
        return _VARYING.sub("…", f"{page} {text}".replace(str(mount.point), "").replace(str(mount.source), ""))

    def read(seed):
        build((mount := mounts(f"vault-{seed}")).source, PLAIN_FOLDERS, seed)
        mount.mount("embeddings=off,capture=manual,only=digest/wiki:session").run("wait")
        return [shown(mount, page) for page in pages]

    with watchdog(tmp_path):
        assert_same(read(None), read(12))


def test_every_operation_is_compared(tmp_path):
    assert {name for name, _ in calls(SPACE.hidden, tmp_path)} == set(OPERATIONS)


@pytest.fixture
def owner(tmp_path):
    with Memory.open(tmp_path, **OPTIONS) as memory:
        yield memory


@pytest.mark.slow
def test_what_a_shop_learned_in_its_chats_does_not_pass_down(owner):
    shop = owner.space("shop")
    shop.write_memory([{"role": "user", "content": "The Orion server runs on port 8080."}], session="a")
    shop.write_memory("Returns are free for thirty days.", path="digest/wiki/returns.md")
    shop.compact_memory()
    assert any(hit.path.startswith("digest/wiki/") for hit in shop.query_memory("Orion", folders=["digest"]).hits)
    assert not shop.space("ana").query_memory("Orion").hits
    assert shop.space("ana").query_memory("returns").hits[0].path == "@above/digest/wiki/returns.md"


@pytest.mark.slow
@pytest.mark.parametrize("at_root", [True, False])
def test_a_days_note_and_its_claims_reach_no_person_below(owner, at_root):
    writer, ben = owner if at_root else owner.space("shop"), owner.space("shop").space("ben")
    writer.write_memory("The Orion server runs on port 8080.")
    assert not ben.query_memory("Orion").hits
    writer.compact_memory()
    assert any(hit.path.startswith("digest/wiki/") for hit in writer.query_memory("Orion", folders=["digest"]).hits)
    assert not ben.query_memory("Orion").hits


def test_a_note_passes_down_only_if_all_that_it_cites_does(owner, tmp_path):
    hidden = ["daily/2025-03-01.md#L1", "2025-03-01.md", "MEMORY.md#L3", "MEMORY", "digest/personal/me.md", ANA + "a"]
    for n, source in enumerate(["resource/a.md#L1", "#Parking", *hidden]):
        put(tmp_path, f"digest/wiki/{n}.md", f"- Parking is free. #fact [[{source}]]\n")
    shop = owner.space("shop")
    for n in (0, 1):
        assert shop.read(f"@above/digest/wiki/{n}.md")
    for n in range(2, 2 + len(hidden)):
        with pytest.raises(NotFound):
            shop.read(f"@above/digest/wiki/{n}.md")


@pytest.mark.slow
@pytest.mark.parametrize("at_root", [True, False])
def test_the_dream_leaves_a_shared_note_to_the_spaces_below(owner, at_root):
    shop = owner if at_root else owner.space("shop")
    (ana := shop.space("ana")).write_memory("Hello.")
    shop.write_memory("Orion delivers parcels within two days.", path="digest/wiki/orion.md")
    for n, said in enumerate(["The Orion server runs on port 8080.", "Kowalski has a contract with Orion."]):
        shop.write_memory([{"role": "user", "content": said}], session=f"s{n}")
        shop.compact_memory()
    assert any("8080" in hit.text for hit in shop.query_memory("Orion port", folders=["digest"]).hits)
    assert [hit.path for hit in ana.query_memory("Orion").hits] == ["@above/digest/wiki/orion.md"]


def test_a_note_is_withheld_from_when_it_cites_another_session_and_has_no_past(owner, tmp_path):
    ana, path = owner.limited(["session/ana", "digest"]), "digest/wiki/a.md"
    owner.write_memory("Porto is home. [[session/ana/a.jsonl#L1]]", path=path)
    assert ana.query_memory("Porto").hits
    owner.write_memory("Graz is home. [[session/ben/a.jsonl#L1]]", path=path)
    assert not ana.query_memory("Porto Graz").hits
    assert owner.limited(["digest"]).query_memory("Graz").hits
    with pytest.raises(NotFound):
        ana.read(path)
    owner._transport.call("delete", path=path)
    assert ana._transport.call("history") == {"changes": []}


def test_a_folder_in_a_space_can_be_given_out(owner):
    owner.space("shop").write_memory("Returns are free.", path="resource/policy.md")
    assert owner.limited([SHOP + "resource"]).query_memory("returns").hits[0].path == SHOP + "resource/policy.md"


def test_folders_within_a_space_have_their_own_search_and_history(owner):
    shop = owner.space("shop")
    for path in ("resource/a.md", "hr/a.md"):
        shop.write_memory("Parking is free.", path=path)
    limited = shop.limited(["resource"])
    assert [hit.path for hit in limited.query_memory("parking").hits] == ["resource/a.md"]
    [change] = limited._transport.call("history", limit=1)["changes"]
    assert change["files"] == [{"path": "resource/a.md", "action": "created"}]


def say(memory, text, session, day):
    memory.write_memory([{"role": "user", "content": text, "timestamp": f"{day}T10:00:00"}], session=session)
    memory.compact_memory()


@pytest.mark.slow
def test_a_shared_note_stays_when_a_chat_confirms_or_corrects_it(owner, tmp_path):
    shop, path = owner.space("shop"), "digest/wiki/orion.md"
    (ana := shop.space("ana")).write_memory("Hello.")
    lines = ["The Orion server runs on port 8080.", "Kowalski lives in Porto. (since 2025-06-01)", "Returns are free."]
    put(tmp_path, SHOP + path, "".join(f"- {line}\n" for line in lines))
    say(shop, "The Orion server runs on port 8080.", "confirms", "2025-07-01")
    say(shop, "Kowalski lives in Leeds.", "older", "2025-01-01")
    say(shop, "The Orion server now runs on port 9090.", "corrects", "2025-08-01")
    for proposal in shop._transport.call("reviews")["proposals"]:
        assert f"write it in {path}" in shop._transport.call("decide", name=proposal["name"], accept=True)["text"]
    own = "".join(note.read_text() for note in (tmp_path / SHOP / "digest").rglob("*.md"))
    assert "9090" in own and "Leeds" in own
    shared = ana.read(f"@above/{path}")
    assert "Returns are free." in shared and "~~The Orion server runs on port 8080.~~" in shared
    assert not re.search("9090 |Leeds|session/", shared + str(ana.query_memory("Orion port Kowalski lives")))


@pytest.mark.slow
@pytest.mark.parametrize("at_root", [True, False])
def test_a_redo_takes_the_dreams_links_out_of_a_shared_note(owner, tmp_path, at_root):
    shop, path = owner if at_root else owner.space("shop"), "digest/wiki/orion.md"
    shop.write_memory("Orion delivers parcels within two days.", path=path)
    say(shop, "Kowalski has a contract with Orion.", "b", "2025-07-02")
    (ana := shop.space("ana")).write_memory("Hello.")
    assert "kowalski" in shop.read(path)
    remefs("dream", "--redo", "--vault", tmp_path, "-o", "embeddings=off", *([] if at_root else ["--space", "shop"]))
    assert "kowalski" not in ana.read(f"@above/{path}")
    assert any("contract" in hit.text for hit in shop.query_memory("Kowalski", folders=["digest"]).hits)


def test_a_hits_space_names_one_space(owner):
    for ids in (["shop", "a/b"], ["shop", "a", "b"]):
        functools.reduce(Memory.space, ids, owner).write_memory(f"A heron has {len(ids)} eggs.", path="resource/a.md")
    assert {Space.named(hit.space).ids for hit in owner.query_memory("heron")} == {("shop", "a/b"), ("shop", "a", "b")}
