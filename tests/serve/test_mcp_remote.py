"""A bucket's vault, under a client that strips the server's environment."""

import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters

from remefs.config.environment import complete_environment
from tests import s3
from tests.support import REMEFS, put, remefs


def stripped(url, file):
    kept = ("PYTHONPATH", "XDG_DATA_HOME", "AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED", "AWS_CONFIG_FILE")
    env = {name: os.environ[name] for name in (*kept, "AWS_SHARED_CREDENTIALS_FILE", "no_proxy") if name in os.environ}
    env |= {"REMEFS_ENVIRONMENT": str(file), "AWS_ACCESS_KEY_ID": "${AWS_ACCESS_KEY_ID}", "AWS_PROFILE": ""}
    words = ["mcp", "--vault", url, "-o", "embeddings=off"]
    return Client(StdioServerParameters(command=REMEFS, args=words, env=env), read_timeout_seconds=60)


@pytest.mark.parametrize("synced_before", [True, False])
@pytest.mark.slow
def test_the_agent_is_told_of_missing_keys_and_the_users_file_mends_that(s3_bucket, tmp_path, synced_before):
    file = tmp_path / "environment"
    if synced_before:
        remefs("sync", "--vault", s3_bucket.url, "-o", "embeddings=off")

    async def drive():
        async with stripped(s3_bucket.url, file) as client:
            first = await client.call_tool("add", {"text": "Ana drinks oolong.", "path": "tea.md"})
            assert "there are no S3 keys" in first.content[0].text and str(file) in first.content[0].text
            assert first.structured_content["local_only"] if synced_before else first.is_error
            if synced_before:
                assert "may be missing" in (await client.call_tool("retrieve", {"query": "tea"})).content[0].text
            file.write_text(f"AWS_ACCESS_KEY_ID={s3.KEY}\nAWS_SECRET_ACCESS_KEY={s3.SECRET}\n")
            for words in ("Ben drinks cocoa.", "Cy drinks mate."):
                later = await client.call_tool("add", {"text": words, "path": "tea.md"})
                assert later.structured_content["local_only"] is False, later.content

    asyncio.run(drive())
    assert b"mate" in s3_bucket.get("tea.md") and (b"oolong" in s3_bucket.get("tea.md")) == synced_before
    assert not any(s3.SECRET.encode() in one.read_bytes() for one in (tmp_path / "data").rglob("*") if one.is_file())


@pytest.mark.parametrize(("url", "key"), [("http://127.0.0.1:1", "a b"), ("http://127.0.0.1:2", None)])
def test_a_saved_key_goes_only_to_the_endpoint_that_it_was_saved_with(tmp_path, monkeypatch, url, key):
    text = '\ufeff# Keys\r\nexport LLM_API_KEY = "a b"\r\nLLM_BASE_URL=http://127.0.0.1:1\r\nAWS_PROFILE=home\r\n'
    monkeypatch.setattr(os, "environ", {"REMEFS_ENVIRONMENT": str(put(tmp_path, "e", text)), "LLM_BASE_URL": url})
    complete_environment()
    assert [os.environ.get(name) for name in ("LLM_API_KEY", "LLM_BASE_URL", "AWS_PROFILE")] == [key, url, "home"]
