from tests.support import put


def test_a_read_only_mount_of_a_known_vault_refuses_to_capture(mounts):
    mount = mounts().mount("embeddings=off,capture=manual")
    put(mount.point, "session/chat.md", "User: I signed the lease yesterday.\n\nAssistant: Noted.\n")
    mount.umount()
    mount.mount("embeddings=off,ro")
    assert "read-only" in mount.run("capture", check=False).stderr
    assert not list((mount.source / "daily").iterdir())
