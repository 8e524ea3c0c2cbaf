"""Keys and segments that no replica would write."""

import contextlib
import hashlib
import json
import os
import random
import zlib

import pytest

from remefs.config.formats import NewerFormat
from remefs.errors import RemefsError
from remefs.journal.contents import Piece
from remefs.journal.versions import Content, Stamp, make_version
from remefs.sync.format import (
    INDEX,
    LOG,
    Damaged,
    Listed,
    MirrorReceipt,
    Segment,
    decode_head,
    decode_segment,
    encode_head,
    encode_segment,
    head_key,
    segment_key,
)
from tests.sync.machine import settle

STRANGER = "f" * 16
STAMP = Stamp("abc", 1.0, "elsewhere", "eve", "tool")
PIECE = Piece(hashlib.sha256(b":boo\n").hexdigest()[:32], None, "", 4, zlib.compress(b"boo\n"))
UNSAFE = ["../out.md", "a/../../out.md", "{root}/out.md", "a//b.md", "./a.md", "a\0.md", "x" * 256, "d/" * 1100 + "a"]
UNKEPT = [".git/hooks/pre-commit", ".remefs/local/format", "metadata/remefs/x"]
JUNK = [None, True, -1, 0, 1 << 62, 10**400, 1.5, float("nan"), float("inf"), "", "zz", "ab", "..", "a.md", "a.md/b"]
JUNK += ["\ud800", "\udcff", "\0", "merge", "found", [], [[]], ["ab"], {}, {"a": 1}]


def version_of(path, parents=()):
    return make_version(path, parents, Content(PIECE.digest, PIECE.size), STAMP, shared=True)


def publish(bucket, name, data):
    bucket.put(segment_key(STRANGER, name), data)
    bucket.put(head_key(STRANGER), encode_head([Listed(name, len(data))]))


def all_files(root):
    return {os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names}


@pytest.mark.parametrize("key", UNSAFE + UNKEPT, ids=lambda key: repr(key[:20]))
@pytest.mark.parametrize("way", ["plain file", "segment"])
def test_a_path_that_a_vault_cannot_hold_is_not_written_and_stops_nothing(laptop, bucket, tmp_path, key, way):
    laptop.write("first.md", "first\n")
    laptop.sync()
    before, path = all_files(tmp_path), key.format(root=tmp_path)
    if way == "segment":
        version = version_of(path)
        publish(bucket, *encode_segment(Segment([version], [PIECE], [MirrorReceipt(path, version.id, "etag")])))
    else:
        bucket.put(path, b"boo\n")
    bucket.put("fine.md", b"fine\n")
    requests = laptop.sync()
    assert all_files(tmp_path) - before == {str(laptop.root / "fine.md")}
    assert path not in [request.key for request in requests]
    assert (path in laptop.replica.problems) == (key in UNSAFE or way == "segment")


def test_a_key_under_a_symlink_is_not_written_through_it(laptop, bucket, tmp_path):
    (tmp_path / "outside").mkdir()
    (laptop.root / "link").symlink_to(tmp_path / "outside")
    bucket.put("link/a.md", b"boo\n")
    laptop.sync()
    assert not os.listdir(tmp_path / "outside")
    assert list(laptop.archive.checkout.blocked) == ["link/a.md"]


def test_a_key_that_is_both_a_file_and_a_folder_loses_neither(laptop, server, bucket):
    for key in ("box", "box/a", "box/a/b.md"):
        bucket.put(key, key.encode())
    files = settle(laptop, server)
    assert sorted(files.values()) == [b"box", b"box/a", b"box/a/b.md"]
    assert files["box/a/b.md"] == b"box/a/b.md"


def test_a_receipt_that_names_another_path_s_version_does_not_hold_a_file_up(laptop, server, bucket):
    laptop.sync()
    version = version_of("a.md")
    publish(bucket, *encode_segment(Segment([version], [PIECE], [MirrorReceipt("b.md", version.id, "etag")])))
    bucket.put("b.md", b"b\n")
    laptop.sync()
    server.poll()
    assert server.files() == {"a.md": b"boo\n", "b.md": b"b\n"}


@pytest.mark.parametrize("prefix", [LOG, f"{INDEX}replica-"])
@pytest.mark.parametrize("harm", [lambda data: data[:-1], lambda data: b""], ids=["cut short", "emptied"])
def test_a_damaged_object_is_reported_until_its_writer_s_next_full_round_mends_it(laptop, server, bucket, prefix, harm):
    laptop.write("a.md", "a\n")
    laptop.sync()
    key = bucket.keys(prefix)[0]
    bucket.put(key, harm(bucket.read(key)))
    server.poll()
    assert "damaged" in server.replica.problems[key]
    assert settle(laptop, server) == {"a.md": b"a\n"}
    assert not server.replica.problems


def test_segments_with_flipped_bits_are_mended_by_adopting(laptop, server, bucket):
    laptop.write("a.md", "a\n")
    laptop.sync()
    for key in bucket.keys(LOG):
        bucket.put(key, bucket.read(key)[::-1])
    server.sync()
    assert all("--adopt" in server.replica.problems[key] for key in bucket.keys(segment_key(laptop.replica.id, "")))
    laptop.sync(adopt=True)
    assert settle(laptop, server) == {"a.md": b"a\n"}
    assert not server.replica.problems


def test_segments_that_were_deleted_from_the_bucket_are_sent_again(machines, laptop, bucket):
    laptop.write("a.md", "old\n")
    laptop.write("a.md", "new\n")
    laptop.sync()
    for key in bucket.keys(LOG):
        bucket.delete(key)
    assert settle(laptop, new := machines("new")) == {"a.md": b"new\n"}
    assert new.history() == {b"old\n", b"new\n"}


def test_a_bucket_of_a_later_format_is_left_alone(laptop, bucket):
    bucket.put(f"{INDEX}vault-3-{STRANGER}", b"")
    laptop.write("a.md", "a\n")
    with pytest.raises(RemefsError, match="upgrade remefs"):
        laptop.sync()
    assert len(bucket.objects) == 1


def test_a_segment_reads_back_as_it_was_written():
    segment = Segment([version_of("茶/\udcff.md")], [PIECE], [MirrorReceipt("a.md", None, "")])
    assert decode_segment(*encode_segment(segment)) == segment


def spoil(value, rng):
    """The same JSON but for one place."""
    if not (value and isinstance(value, list | tuple | dict)) or rng.random() < 0.04:
        return rng.choice(JUNK)
    value = dict(value) if isinstance(value, dict) else list(value)
    place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.04:
        del value[place]
    else:
        value[place] = spoil(value[place], rng)
    return value


def spoiled_segment(rng, folder=""):
    """Its name matches its bytes, so the damage gets past the hash."""
    first = version_of(f"{folder}a.md")
    table = {
        "versions": [first, version_of(first.path, (first.id,)), version_of(f"{folder}b.md")._replace(link=first.id)],
        "pieces": [(*PIECE[:4], len(PIECE.data))],
        "receipts": [MirrorReceipt(first.path, first.id, "etag")],
    }
    packed = zlib.compress(json.dumps(spoil(table, rng)).encode())
    data = bytearray(b"remefs segment 1\n" + len(packed).to_bytes(4) + packed + PIECE.data)
    if rng.random() < 0.2:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return hashlib.sha256(data).hexdigest()[:32], bytes(data)


def test_a_spoiled_segment_or_head_is_read_or_called_damaged():
    rng = random.Random(0)
    for _ in range(5000):
        with contextlib.suppress(Damaged):
            decode_segment(*spoiled_segment(rng))
        with contextlib.suppress(Damaged, NewerFormat):
            decode_head(json.dumps(spoil({"format": 1, "segments": [Listed("ab", 1, ("cd",))]}, rng)).encode())


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.slow
def test_spoiled_segments_neither_stop_sync_nor_keep_a_machine_s_own_words_back(laptop, server, bucket, seed):
    rng = random.Random(seed)
    laptop.sync()
    for turn in range(4):
        publish(bucket, *spoiled_segment(rng, f"{turn}/"))
        laptop.sync()
        laptop.write(f"mine{turn}.md", "boo\n")
        laptop.sync()
        server.sync()
        assert server.read(f"mine{turn}.md") == "boo\n"
