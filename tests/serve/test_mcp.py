import asyncio
import contextlib
import os
import subprocess

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support import REMEFS, put

TOOLS = ["add", "update", "delete", "retrieve", "summary", "filter", "read", "proactive", "correct", "forget"]


@contextlib.asynccontextmanager
async def connected(transport, root, *more):
    words = ["mcp", "--vault", str(root), "-o", "embeddings=off", *more]
    if transport == "stdio":
        parameters = StdioServerParameters(command=REMEFS, args=words, env=dict(os.environ))
        async with Client(parameters, read_timeout_seconds=60) as client:
            yield client
        return
    command, env = [REMEFS, *words, "--http", "--port", "0"], os.environ | {"REMEFS_TOKEN": "a-made-up-token-1234"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
                assert (await http.post(url, json={})).status_code == 401
                http.headers["Authorization"] = "Bearer a-made-up-token-1234"
                assert (await http.post(url, json={}, headers={"Origin": "http://other.example"})).status_code == 403
                async with Client(streamable_http_client(url, http_client=http)) as client:
                    yield client
        finally:
            server.terminate()


async def say(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert bool(result.is_error) == fails, result.content
    assert fails or result.structured_content["text"] == result.content[0].text  # Some clients show only that.
    return result.content[0].text


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.slow
def test_the_official_client_drives_every_tool(transport, tmp_path):
    root = tmp_path / "vault"
    put(root, "daily/2020-01-01/interests.yaml", "version: 2\ntopics:\n- title: Renew the lease\n  reason: Due\n")

    async def drive():
        async with connected(transport, root) as client:
            listed = (await client.list_tools()).tools
            assert [tool.name for tool in listed] == TOOLS
            assert all("text" in tool.output_schema["required"] for tool in listed)
            assert "notes/茶.md#L1" in await say(client, "add", text="Ana drinks oolong.", path="notes/茶.md")
            await say(client, "add", text="Ben drinks cocoa.", path="notes/茶.md")
            await say(client, "update", path="notes/茶.md", old="oolong", new="sencha")
            found = await say(client, "retrieve", query="what does Ana drink?")
            assert found.startswith("<recalled-memory>") and "Ana drinks sencha." in found
            await say(client, "delete", path="notes/茶.md", text="cocoa")
            assert (root / "notes/茶.md").read_text() == "- Ana drinks sencha.\n"
            assert "sencha" in await say(client, "read", path="notes/茶.md")
            await say(client, "add", text="The kiln is in the shed.", path="digest/wiki/kiln.md")
            assert "Corrected" in await say(client, "correct", claim="kiln shed", text="The kiln is in the barn.")
            assert "no claim" in await say(client, "forget", fails=True, claim="harpsichord")
            assert "Its words remain" in await say(client, "forget", claim="kiln")
            chat = [{"role": "user", "content": "We decided to use Postgres for billing."}]
            assert "Postgres" in await say(client, "summary", messages=chat)
            kept = await say(
                client, "filter", query="billing database", passages=["Lunch is at noon.", "Billing is slow."]
            )
            assert kept == "[2] Billing is slow."
            assert "Renew the lease" in await say(client, "proactive")
            assert "stand 0 times" in await say(client, "update", fails=True, path="notes/茶.md", old="mate", new="")
            assert "there is no" in await say(client, "read", fails=True, path="../outside")
            assert (await client.list_tools()).tools == listed

    asyncio.run(drive())


@pytest.mark.slow
def test_a_limited_server_lists_the_same_tools_and_refuses(tmp_path):
    put(tmp_path, "digest/a.md", "The heron is grey.\n" * 5000)
    put(tmp_path, "staff/a.md", "The heron's code is ibis.\n")

    async def drive():
        async with connected("stdio", tmp_path, "--read-only", "-o", "only=digest") as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
            assert "may only read" in await say(client, "add", fails=True, text="No.")
            assert "ibis" not in await say(client, "retrieve", query="the heron's code")
            assert (await say(client, "read", path="digest/a.md")).startswith("Lines 1 to 2105 of 5000.")

    asyncio.run(drive())
