"""A bucket that keeps old versions of objects, as Backblaze B2 does by default."""

import secrets

import pytest

from remefs.errors import RemefsError
from tests.erase.test_erase import FULL, SECRET, WORD, command, holds
from tests.support import put


@pytest.fixture
def versioned(s3_server, s3_bucket):
    def make(**options):
        name = f"versioned-{secrets.token_hex(4)}"
        s3_server.client.create_bucket(Bucket=name, **options)
        if not options:
            s3_server.client.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        return name

    return make


def versions(client, name):
    found = client.list_object_versions(Bucket=name)
    for item in found.get("DeleteMarkers", ()):
        yield item["Key"], item["VersionId"], b""
    for item in found.get("Versions", ()):
        body = client.get_object(Bucket=name, Key=item["Key"], VersionId=item["VersionId"])["Body"].read()
        yield item["Key"], item["VersionId"], body


def write_history(service):
    for text in ("one\n", f"one\n{SECRET}\n", f"one\n{SECRET}\ntwo\n"):
        put(service.home.root, "a.md", text)
        put(service.home.root, "quokzarn.md", text)
        put(service.home.root, "other.md", f"{len(text)}\n")
        service.sync(FULL)


def test_old_versions_of_what_was_erased_are_deleted_and_the_others_stay(tmp_path, s3_server, versioned):
    name = versioned()
    with command(tmp_path / "vault", remote=f"s3://{name}/memory") as service:
        write_history(service)
        assert sum(holds(body) for _, _, body in versions(s3_server.client, name)) > 4
        assert "in the bucket" in service.erase(None, WORD)
    left = list(versions(s3_server.client, name))
    assert [key for key, _, body in left if holds(key.encode() + body)] == []
    assert [body for key, _, body in left if key == "memory/a.md"] == [b"one\ntwo\n"]
    assert sum(key == "memory/other.md" for key, _, _ in left) == 3


def test_a_version_that_the_store_will_not_delete_fails_the_erase_by_name(tmp_path, s3_server, versioned):
    client, name = s3_server.client, versioned(ObjectLockEnabledForBucket=True)
    with command(tmp_path / "vault", remote=f"s3://{name}/memory") as service:
        write_history(service)
        version = next(v for key, v, body in versions(client, name) if key == "memory/a.md" and holds(body))
        held = {"Bucket": name, "Key": "memory/a.md", "VersionId": version}
        client.put_object_legal_hold(**held, LegalHold={"Status": "ON"})
        with pytest.raises(RemefsError, match="erased here, but .* old versions of a.md, and refuses"):
            service.erase(None, WORD)
        assert any("still holds what was erased" in warning for warning in service.status().warnings)
        client.put_object_legal_hold(**held, LegalHold={"Status": "OFF"})
        service.sync(FULL)
        assert not service.status().warnings
    assert not any(holds(key.encode() + body) for key, _, body in versions(client, name))
