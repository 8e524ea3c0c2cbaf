import contextlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from remefs import Memory
from remefs.errors import Conflict, NotFound, RemefsError, Unreachable
from remefs.serve.answers import Refused
from remefs.serve.bucket_tenants import BucketTenants
from remefs.serve.tokens import BucketTokens, Principal
from remefs.spaces import ROOT, Space
from remefs.sync import tenant_directory
from remefs.sync.tenant_directory import TenantDirectory
from tests import s3
from tests.serve.serving import Served, served

TENANTS = int(os.environ.get("TEST_TENANTS", "5"))
DAY = 86400


def tenants_of(bucket, cache, size=1 << 30):
    settings = {"embeddings": "off", "capture": "manual"}
    directory = TenantDirectory(bucket.url)
    return contextlib.closing(BucketTenants(directory, settings, cache=cache, cache_size=size, most_open=1, idle=600))


def call(tenants, name, operation, /, **arguments):
    with tenants.transport(name, writes=operation != "read") as transport:
        return transport.call(operation, **arguments)


@pytest.fixture
def link(s3_server, s3_bucket, monkeypatch):
    with contextlib.closing(s3.Link(s3_server)) as link:
        monkeypatch.setenv("AWS_ENDPOINT_URL", link.endpoint)
        monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
        yield link


@contextlib.contextmanager
def doomed(*words):
    command = [sys.executable, "-m", "remefs", "serve", "--port", "0", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Served(*process.stdout.readline().strip().split("/#token="), process)
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.timeout(120 + 5 * TENANTS)
def test_every_acknowledged_write_outlives_its_server_and_its_disk(s3_bucket, tmp_path):
    names = [f"shop{n}" for n in range(TENANTS)]
    token = BucketTokens(TenantDirectory(s3_bucket.url)).add(Principal("app", may_create=True))
    words = ("--vaults", s3_bucket.url, "-o", "embeddings=off", "--max-open", 4, "--cache-size", 0, "--cache")

    def post(server, name, operation, **arguments):
        answer = server.request("POST", f"/vaults/{name}/v1/{operation}?space=ana", arguments, token=token)
        assert answer.status == 200, answer.text
        return answer.json

    with served(*words, tmp_path / "b") as survivor, ThreadPoolExecutor(3) as pool:
        with doomed(*words, tmp_path / "a") as first:

            def write(name):
                assert survivor.request("PUT", f"/vaults/{name}", token=token).status == 201
                post(first, name, "add", text=f"The parcel of {name} is late.", path="notes/a.md")

            list(pool.map(write, names))
            post(survivor, names[0], "add", text="It was found.", path="notes/a.md")
            post(first, names[0], "add", text="It arrived.", path="notes/a.md")
        shutil.rmtree(tmp_path / "a")
        found = list(pool.map(lambda name: post(survivor, name, "search", query="parcel")["text"], names))
        assert all(
            f"of {name} is" in text and text.count("is late") == 1 for name, text in zip(names, found, strict=True)
        )
        note = post(survivor, names[0], "read", path="notes/a.md")["text"]
        assert note.index("is late") < note.index("It was found.") < note.index("It arrived.")
        assert len(list((tmp_path / "b").glob("*/*/vault"))) <= 4
        assert survivor.request("GET", "/v1/vaults").json == {"vaults": sorted(names)}
        assert survivor.request("POST", "/vaults/nobody/v1/status").status == 404


@pytest.mark.slow
def test_an_upload_syncs_like_any_write_and_is_not_refused_for_a_file_that_has_gone(s3_bucket, link, tmp_path):
    def rounds_to_upload(name):
        link.requests.clear()
        assert server.request("PUT", f"/vaults/acme/v1/upload?path=notes/{name}", b"Oolong.").status == 200
        return sum("index" in line and "list-type" in line for line in link.requests)

    options = "embeddings=off,poll=0,capture=manual"
    with served("--vaults", s3_bucket.url, "--cache", tmp_path / "one", "-o", options) as server:
        server.request("PUT", "/vaults/acme")
        # One before, one after, and the one that any new version starts in the background.
        assert min(rounds_to_upload(f"{n}.md") for n in range(4)) <= 3
        with tenants_of(s3_bucket, tmp_path / "two") as other:
            call(other, "acme", "delete", path="notes/0.md")
        rounds_to_upload("0.md")


def test_while_the_bucket_fails_no_write_is_acknowledged_and_none_is_lost(s3_bucket, link, tmp_path):
    with tenants_of(s3_bucket, tmp_path, size=0) as tenants:
        assert tenants.create("acme") and tenants.create("globex")
        tenants.require("globex")
        with pytest.raises(Refused, match="may still arrive"), tenants.transport("acme", writes=True) as transport:
            link.state = "down"
            transport.call("add", text="Ships on Fridays.", path="notes/a.md")
        with pytest.raises(Refused, match="did nothing"):
            call(tenants, "acme", "add", text="Never.", path="notes/b.md")
        assert "Fridays" in call(tenants, "acme", "read", path="notes/a.md")["text"]
        with pytest.raises(Refused, match="did nothing"):  # It has no copy, which must not pass for an empty memory.
            call(tenants, "globex", "read", path="notes/a.md")
    link.state = "up"
    assert s3_bucket.get("acme/notes/a.md") is None
    with tenants_of(s3_bucket, tmp_path, size=0) as tenants:
        tenants.night.start()
        deadline = time.monotonic() + 30
        while not any(key.startswith(".serve/due/acme/") for key in s3_bucket.keys()):  # noqa: SIM118
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert b"Fridays" in s3_bucket.get("acme/notes/a.md") and s3_bucket.get("acme/notes/b.md") is None


@pytest.mark.slow
def test_a_closed_tenant_is_dreamt_by_another_server_when_its_night_comes(s3_bucket, tmp_path):
    with tenants_of(s3_bucket, tmp_path / "a") as tenants:
        tenants.create("acme")
        for space, text in ((ROOT, "I am allergic to peanuts."), (Space.named("ana"), "I am allergic to shrimp.")):
            with tenants.transport("acme", writes=True) as transport:
                transport.entered(space).call("record", session="a", messages=[{"role": "user", "content": text}])
    directory = TenantDirectory(s3_bucket.url)
    directory.write("servers/dead", str(int(time.time()) - DAY))
    with tenants_of(s3_bucket, tmp_path / "b") as tenants:
        [mark] = directory.names("due")
        tenants.night.dream_what_is_due(int(mark.partition("/")[2].partition("-")[0]))
        assert tenants.open_count == 0
        tenants.night.dream_what_is_due(time.time() + 2 * DAY)
        files = s3_bucket.files()
        for folder, word in (("acme/digest/", b"peanuts"), ("acme/spaces/ana/digest/", b"shrimp")):
            assert any(word in data for key, data in files.items() if key.startswith(folder))
    assert directory.names("due") == directory.names("servers") == []


def test_many_deletions_that_are_acknowledged_are_not_held_back(s3_bucket, tmp_path):
    with tenants_of(s3_bucket, tmp_path) as tenants:
        tenants.create("acme")
        for operation, arguments, left in (("add", {"text": "A note."}, 12), ("delete", {}, 0)):
            with tenants.transport("acme", writes=True) as transport:
                for n in range(12):
                    transport.call(operation, path=f"notes/{n}.md", **arguments)
            assert sum(key.startswith("acme/notes/") for key in s3_bucket.files()) == left


def test_a_name_that_is_used_again_gets_nothing_of_the_old_tenant(s3_bucket, tmp_path):
    with tenants_of(s3_bucket, tmp_path) as tenants:
        tenants.create("acme")
        call(tenants, "acme", "add", text="The old tenant's.", path="notes/a.md")
        with pytest.raises(RemefsError, match="its own --cache"):
            tenants_of(s3_bucket, tmp_path)
    with pytest.raises(RemefsError, match="is a vault"):
        TenantDirectory(f"{s3_bucket.url}/acme")
    for key in s3_bucket.keys():  # noqa: SIM118
        s3_bucket.delete(key)
    with tenants_of(s3_bucket, tmp_path) as tenants:
        tenants.create("acme")
        with pytest.raises(NotFound):
            call(tenants, "acme", "read", path="notes/a.md")


def test_a_token_is_revoked_on_every_server_even_one_that_is_cut_off(s3_bucket, link, monkeypatch):
    here, there = (BucketTokens(TenantDirectory(s3_bucket.url)) for _ in range(2))
    token = here.add(Principal("app", tenant="acme"))
    assert there.principal(token).tenant == "acme"
    here.revoke("app")
    monkeypatch.setattr(tenant_directory, "_FRESH", 0)
    link.state = "down"
    assert there.principal(token)
    monkeypatch.setattr(tenant_directory, "_LONGEST_STALE", 0)
    with pytest.raises(Unreachable):
        there.principal(token)
    link.state = "up"
    assert there.principal(token) is None


def heads(bucket):
    return [key for key in bucket.keys() if key.startswith("acme/.remefs/index/replica-")]  # noqa: SIM118


@pytest.mark.slow
def test_copies_that_follow_one_another_share_one_head_and_lose_nothing(s3_bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("remefs.sync.outbox._MANY", 2)
    with tenants_of(s3_bucket, tmp_path / "a", size=0) as a, tenants_of(s3_bucket, tmp_path / "b", size=0) as b:
        assert a.create("acme") and a.create("globex")
        for n, tenants in enumerate((a, b, a, b, a)):
            call(tenants, "acme", "add", text=f"Parcel {n}.", path="notes/a.md")
            call(tenants, "globex", "status")
            assert len(list(tmp_path.glob("*/*/*/vault/notes/a.md"))) == 0
    assert len(heads(s3_bucket)) == 2
    with tenants_of(s3_bucket, tmp_path / "c") as tenants:
        assert len(call(tenants, "acme", "history", path="notes/a.md")["changes"]) == 5
        assert call(tenants, "acme", "read", path="notes/a.md")["text"].count("Parcel") == 5


def test_a_copy_leaves_alone_a_head_that_it_could_not_read(s3_bucket, tmp_path):
    with tenants_of(s3_bucket, tmp_path / "a", size=0) as tenants:
        assert tenants.create("acme") and tenants.create("globex")
        call(tenants, "acme", "add", text="First.", path="notes/a.md")
        call(tenants, "globex", "status")
        [head] = heads(s3_bucket)
        segments = {key for key in s3_bucket.keys() if key.startswith("acme/.remefs/log/")}  # noqa: SIM118
        s3_bucket.put(head, b"damaged")
        call(tenants, "acme", "add", text="Second.", path="notes/b.md")
    assert s3_bucket.get(head) == b"damaged" and segments < set(s3_bucket.keys())


@pytest.mark.slow
def test_a_deleted_tenant_leaves_the_bucket_and_every_cache(s3_bucket, link, tmp_path, monkeypatch):
    monkeypatch.setattr(tenant_directory, "_FRESH", 0)
    tokens = BucketTokens(TenantDirectory(s3_bucket.url))
    with tenants_of(s3_bucket, tmp_path / "a") as a, tenants_of(s3_bucket, tmp_path / "b") as b:
        for name in ("acme2", "acme"):
            a.create(name)
            tokens.add(Principal(name, tenant=name))
            call(b, name, "add", text="Ships on Fridays.", path=f"notes/{name}.md")
        call(a, "acme", "read", path="notes/acme.md")
        with monkeypatch.context() as patch, pytest.raises(Unreachable):
            patch.setattr(TenantDirectory, "wait_for_every_server", lambda _: setattr(link, "state", "down"))
            a.delete("acme", lambda: None)
        link.state = "up"
        with pytest.raises(Conflict, match="being deleted"):
            b.create("acme")
        a.delete("acme", lambda: tokens.revoke_tenant("acme"))
        with pytest.raises(NotFound):
            call(b, "acme", "add", text="Too late.", path="notes/acme.md")
        b.tidy()
        assert [file.name for file in tmp_path.glob("*/*/*/vault/notes/*")] == ["acme2.md"]
        assert not [key for key in s3_bucket.keys() if "acme" in key.split("/")]  # noqa: SIM118
        assert s3_bucket.get("acme2/notes/acme2.md") and [holder.label for holder in tokens.holders()] == ["acme2"]
        assert b.create("acme")


@pytest.mark.slow
def test_two_servers_dream_each_closed_tenant_once_between_them(s3_bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("remefs.serve.night.Night._step", lambda _: None)  # The test says when it is night.
    directory, names = TenantDirectory(s3_bucket.url), ["acme", "hooli"]
    with tenants_of(s3_bucket, tmp_path / "a") as a, tenants_of(s3_bucket, tmp_path / "b") as b:
        for id, tenants in (("first", a), ("second", b)):
            tenants.night._id = id
            tenants.night.start()
        for name in names:
            a.create(name)
            call(a, name, "record", session="a", messages=[{"role": "user", "content": "I am allergic to peanuts."}])
        assert directory.names("servers") == ["first", "second"]
        a.night.dream_what_is_due(time.time() + 2 * DAY)
        left = {mark.partition("/")[0] for mark in directory.names("due")}
        assert set() < left < set(names)
        b.night.dream_what_is_due(time.time() + 2 * DAY)
        assert directory.names("due") == [] and len(list((tmp_path / "b").glob("*/*/vault"))) == len(left)
    files = s3_bucket.files()
    for name in names:
        assert (
            b"".join(data for key, data in files.items() if key.startswith(f"{name}/digest/")).count(b"allergic") == 1
        )


@pytest.mark.slow
def test_a_chat_that_arrives_from_another_replica_is_dreamt_in_its_space(tmp_path):
    (remote := tmp_path / "remote").mkdir()
    settings = {"embeddings": "off", "capture": "manual", "dream": "off", "remote": str(remote)}
    with Memory.open(tmp_path / "a", **settings) as a, Memory.open(tmp_path / "b", **settings) as b:
        a.space("ana").write_memory([{"role": "user", "content": "I live in Porto."}], session="a")
        a.compact_memory()
        for id, text in (("ana", "I am allergic to shrimp."), ("ben", "I live in Leeds.")):
            b.space(id).write_memory([{"role": "user", "content": text}], session="b")
        for memory in (b, a):
            memory._transport.connection.call("sync", full=False)
        a.compact_memory()
        for memory in (a, b):
            memory._transport.connection.call("sync", full=False)
        assert b.space("ana").query_memory("shrimp").hits and not b.space("ben").query_memory("shrimp").hits
    for space, words in (("spaces/ana", {"Porto", "shrimp"}), ("spaces/ben", {"Leeds"}), ("", set())):
        claims = "".join(note.read_text() for note in (tmp_path / "b" / space / "digest").rglob("*.md"))
        assert {word for word in ("Porto", "shrimp", "Leeds") if word in claims} == words
    assert not list(tmp_path.rglob("*.conflict-*"))


def test_an_erase_by_a_later_copy_keeps_the_rest_of_the_history(s3_bucket, tmp_path):
    with tenants_of(s3_bucket, tmp_path / "a", size=0) as tenants:
        assert tenants.create("acme") and tenants.create("globex")
        for text, path in (("Kept.", "notes/a.md"), ("Kept too.", "notes/a.md"), ("Private.", "notes/b.md")):
            call(tenants, "acme", "add", text=text, path=path)
        call(tenants, "globex", "status")
        with tenants.transport("acme", writes=True) as transport:
            transport.connection.call("erase", path="notes/b.md")
    assert len(heads(s3_bucket)) == 1
    with tenants_of(s3_bucket, tmp_path / "b") as tenants:
        assert len(call(tenants, "acme", "history", path="notes/a.md")["changes"]) == 2
        with pytest.raises(NotFound):
            call(tenants, "acme", "read", path="notes/b.md")
