import json
import os
import subprocess
import sys
from urllib.parse import quote

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from remefs import AsyncMemory, Memory
from remefs.errors import NotAllowed
from remefs.middleware import Permit, Recall, Record, wrap, wrap_async
from remefs.serve.tokens import Principal, Tokens
from remefs.spaces import Space
from remefs.vault.access import Access
from tests.serve.conftest import own_state  # noqa: F401
from tests.serve.serving import served

pytestmark = pytest.mark.slow


def token_command(root, *words):
    command = [sys.executable, "-m", "remefs", "serve", "token", *words, "--vaults", str(root)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("tenants")


@pytest.fixture(scope="module")
def server(root):
    with served("--vaults", root, "-o", "embeddings=off,capture=manual") as server:
        assert server.request("PUT", "/vaults/acme").status == 201
        with opened(server, space="shop") as shop:
            shop.write_memory("Returns are free for 30 days.", path="resource/policy.md")
            shop.space("ana").write_memory("Ana lives in Porto.", path="notes/home.md")
            shop.space("ben").write_memory("Ben lives in Leeds.", path="notes/home.md")
        yield server


def opened(server, token=None, **more):
    return Memory.open(f"{server.url}/vaults/acme", token=token or server.token, **more)


def token_of(root, label, space, **more):
    return Tokens(root, many=True).add(Principal(label, Access(space=Space.named(space)), **more))


def read_home(server, query, token=None):
    return server.request("POST", f"/vaults/acme/v1/read?{query}", {"path": "notes/home.md"}, token=token)


def test_a_token_of_a_space_opens_that_space_alone(root, server):
    token = token_command(root, "add", "ana", "--every-tenant", "--space", "shop/ana").stdout.strip()
    for query in ("", "space=shop/ana", "space=shop&id=ana", "id=shop&id=ana"):
        assert "Porto" in read_home(server, query, token).text
    others = [read_home(server, f"space={name}", token) for name in ("shop/ben", "shop/nobody", "shop", "shop/ana/a")]
    assert {(answer.status, answer.text) for answer in others} == {(403, others[0].text)}
    ana = opened(server, token)
    assert [hit.path for hit in ana.query_memory("returns").hits] == ["@above/resource/policy.md"]
    assert not ana.query_memory("Leeds").hits
    assert server.request("GET", "/metrics", token=token).status == 403
    assert server.request("PUT", "/vaults/other", token=token).status == 403
    assert "space shop/ana" in token_command(root, "list").stdout


def test_ids_count_from_the_space_of_a_token_with_children(root, server):
    shop = opened(server, token_of(root, "desk", "shop", with_children=True))
    assert "Leeds" in shop.space("ben").read("notes/home.md")
    shop.space("shop").write_memory("A buyer who is called shop.", path="notes/name.md")
    assert (root / "acme/spaces/shop/spaces/shop/notes/name.md").exists()
    with pytest.raises(NotAllowed):
        opened(server, shop._transport.token, space="rival")


def test_a_token_of_a_space_is_in_a_format_that_older_servers_refuse(tmp_path):
    token, tokens = token_of(tmp_path, "ana", "shop/ana"), Tokens(tmp_path, many=True)
    [file] = tokens.folder.glob("*.json")
    assert (row := json.loads(file.read_text()))["format"] == 2
    for space in ([], None, "", [""]):
        file.write_text(json.dumps(row | {"space": space}))
        assert tokens.principal(token) is None


def test_an_id_is_taken_as_it_is_and_a_bad_one_is_refused(server):
    opened(server, space=["shop", "ana/../王 +&"]).write_memory("Lives in Suzhou.", path="notes/home.md")
    assert "Suzhou" in read_home(server, f"space=shop&id={quote('ana/../王 +&', safe='')}").text
    for query in ("space=", "space=shop/", "space=shop&id=", "space=shop&space=shop/ana", "space=shop&id=%CD%F5"):
        assert read_home(server, query).status == 400, query


def test_only_a_token_that_may_makes_tenants(root, server):
    token = token_command(root, "add", "signup", "--every-tenant", "--may-create").stdout.strip()
    assert [server.request("PUT", "/vaults/globex", token=token).status for _ in range(2)] == [201, 200]
    assert server.request("PUT", "/vaults/.serve", token=token).status == 400
    assert server.request("PUT", "/vaults/b", token=Tokens(root, many=True).add(Principal("all"))).status == 403
    assert server.request("GET", "/v1/vaults").json == {"vaults": ["acme", "globex"]}


def test_a_chain_recalls_from_its_space_and_records_into_it(root, server):
    def model(messages):
        return " ".join(message["content"] for message in messages)

    permit = Permit(space=["shop", "ben"])
    permit.space = ["shop", "ana"]
    said = wrap(model, opened(server), permit, Recall(), Record(), session="a")("Who lives in Porto or Leeds?")
    assert "Ana lives" in said and "Ben lives" not in said
    assert [str(p.relative_to(root)) for p in root.rglob("a.jsonl")] == ["acme/spaces/shop/spaces/ana/session/a.jsonl"]


def test_the_async_client_keeps_to_its_space(root, server):
    async def model(messages):
        return "Noted."

    async def talk():
        async with await AsyncMemory.open(f"{server.url}/vaults/acme", token=server.token, space="shop") as shop:
            await wrap_async(model, shop.space("ben"), Record(), session="b")("Hello.")
            return await shop.space("ben").read("notes/home.md")

    assert "Leeds" in anyio.run(talk)
    assert (root / "acme/spaces/shop/spaces/ben/session/b.jsonl").exists()


def test_mcp_keeps_to_the_space_that_it_was_started_in(root, server):
    words = ["-m", "remefs", "mcp", "--vault", str(root / "acme"), "--space", "shop/ana"]

    async def use():
        started = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
        async with Client(stdio_client(started, errlog=sys.__stderr__)) as client:
            await client.call_tool("add", {"text": "Prefers mornings.", "path": "notes/times.md", "space": "shop/ben"})
            return (await client.call_tool("retrieve", {"query": "who lives in Porto or Leeds"})).content[0].text

    found = anyio.run(use)
    assert "Ana lives" in found and "Ben lives" not in found
    assert [p.parent.parent.name for p in root.rglob("times.md")] == ["ana"]


def test_a_tenant_is_deleted_with_its_tokens_by_a_token_that_may(root, server):
    tokens = Tokens(root, many=True)
    own, other = tokens.add(Principal("gone", tenant="gone")), tokens.add(Principal("kept", tenant="acme"))
    assert server.request("PUT", "/vaults/gone").status == 201
    with Memory.open(root / "gone", embeddings="off"):
        assert server.request("DELETE", "/vaults/gone").status == 409
    assert server.request("POST", "/vaults/gone/v1/add", {"text": "A note."}, token=own).status == 200
    for token in (own, tokens.add(Principal("every")), token_of(root, "limited", "shop", may_create=True)):
        assert server.request("DELETE", "/vaults/gone", token=token).status == 403
    assert server.request("DELETE", "/vaults/gone?space=ana").status == 400
    assert server.request("DELETE", "/vaults/gone").json == {"vault": "gone", "deleted": True}
    assert not (root / "gone").exists() and not list(root.glob(".deleted*"))
    assert tokens.principal(other) and not tokens.principal(own)
    assert [server.request("DELETE", f"/vaults/{name}").status for name in ("gone", "%2E%2E")] == [404, 404]
