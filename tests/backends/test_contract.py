"""What holds for every store."""

import contextlib
import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from remefs_backends import s3
from remefs_backends.folder import FolderStore
from remefs_backends.store import ABSENT, Changed, Entry, Refused

from remefs.sync.conditions import probe

LARGE = random.Random(1).randbytes(2 * s3.PART_SIZE + 1234)


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.s3)])
def store(request, tmp_path):
    return FolderStore(tmp_path) if request.param == "folder" else s3.S3Store(request.getfixturevalue("s3_bucket").url)


def put(store, key, data=b"text", **more):
    return store.put(key, io.BytesIO(data), **more)


def get(store, key):
    return into.getvalue() if store.get(key, into := io.BytesIO()) else None


def keys(store, prefix=""):
    return sorted(entry.key for entry in store.list(prefix))


@pytest.mark.parametrize(
    "data", [b"", b"\r\n\0\xff", LARGE[: 3 << 20], LARGE], ids=["empty", "binary", "streamed", "in parts"]
)
@pytest.mark.slow
def test_every_call_agrees_on_what_was_put(store, data):
    etag = put(store, "a/b.md", data, tag="c4f1")
    entry = Entry("a/b.md", etag, len(data), mode=store.head("a/b.md").mode)
    assert etag != ABSENT and list(store.list("")) == [entry] and store.head("a/b.md") == entry
    assert store.get("a/b.md", into := io.BytesIO()) == entry._replace(tag="c4f1" if store.keeps_tags else None)
    assert into.getvalue() == data


def test_keys_come_back_letter_for_letter(store):
    names = ["a b.md", "a+b.md", "a%20b.md", "100%.md", "记忆/茶 叶.md", "q?&=#;.md", "<'\">.md", " edge "]
    names += ["caf\u00e9.md", "cafe\u0301.md", "Case.md", "case.md", ".remefs/index/x", "a+b %/c.md"]
    for name in names:
        put(store, name, name.encode())
    assert keys(store) == sorted(names)
    assert keys(store, "a+b %/") == ["a+b %/c.md"] and keys(store, "记忆/") == ["记忆/茶 叶.md"]
    for name in names:
        assert get(store, name) == name.encode()
        store.delete(name)
    assert keys(store) == []


def test_a_key_with_a_backslash_is_kept_as_it_is_or_refused(store):
    with contextlib.suppress(Refused):
        put(store, "a\\b.md")
    assert keys(store) == (["a\\b.md"] if isinstance(store, FolderStore) else [])


@pytest.mark.slow
def test_a_listing_goes_past_a_thousand_keys(store):
    names = [f"{n % 3}/a b+{n}%.md" for n in range(1050)]
    with ThreadPoolExecutor(8) as pool:
        etags = list(pool.map(lambda name: put(store, name, b""), names))
    assert sorted(entry[:3] for entry in store.list("")) == sorted(
        (*pair, 0) for pair in zip(names, etags, strict=True)
    )


def test_a_prefix_lists_only_its_own_folder(store):
    for name in ("a/1", "a/deep/2", "ab/3", "a.md"):
        put(store, name)
    assert keys(store, "a/") == ["a/1", "a/deep/2"]
    assert keys(store, "none/") == keys(store, "a.md/") == []


def test_folders_and_their_markers_are_not_objects(store, request, tmp_path):
    if isinstance(store, FolderStore):
        (tmp_path / "empty").mkdir()
    else:
        request.getfixturevalue("s3_bucket").put("empty/", b"")
    put(store, "full/a.md")
    assert keys(store) == ["full/a.md"]
    assert [store.head("empty"), store.head("full"), get(store, "empty"), get(store, "full")] == [None] * 4


def test_a_missing_key_is_no_error(store):
    assert store.head("no/such.md") is None and get(store, "no/such.md") is None
    store.delete("no/such.md")


def test_each_rewrite_has_a_new_etag_even_at_the_same_size(store):
    assert len({put(store, "a", b"%02d" % n) for n in range(30)}) == 30


def test_a_rewrite_drops_the_old_tag(store):
    put(store, "a", tag="c4f1")
    put(store, "a")
    assert store.get("a", io.BytesIO()).tag is None


@pytest.mark.parametrize("data", [b"new", LARGE[: s3.PART_SIZE + 1]], ids=["whole", "in parts"])
@pytest.mark.slow
def test_a_write_that_expects_another_object_changes_nothing(store, data, request):
    if len(data) > s3.PART_SIZE and not request.getfixturevalue("s3_server").is_real:
        pytest.skip("moto has no conditions on multipart uploads")
    stale = put(store, "a", b"one", expect=ABSENT)
    current = put(store, "a", b"two", expect=stale)
    for key, expect in (("a", ABSENT), ("a", stale), ("missing", current)):
        with pytest.raises(Changed):
            put(store, key, data, expect=expect)
    assert keys(store) == ["a"] and get(store, "a") == b"two"
    assert put(store, "a", data, expect=current) == store.head("a").etag
    assert get(store, "a") == data


def test_a_delete_that_expects_another_object_changes_nothing(store):
    stale, current = put(store, "a", b"one"), put(store, "a", b"two")
    with pytest.raises(Changed):
        store.delete("a", expect=stale)
    assert get(store, "a") == b"two"
    store.delete("a", expect=current)
    assert keys(store) == []


def test_the_probe_finds_the_conditions_and_leaves_nothing(store):
    assert probe(store) == (True, True)
    assert keys(store) == []


def test_a_write_that_fails_half_way_leaves_the_old_object(store):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell() >= s3.PART_SIZE + 1000:
                raise KeyboardInterrupt
            return super().read(size)

    put(store, "a", b"old")
    with pytest.raises(KeyboardInterrupt):
        store.put("a", Failing(LARGE))
    assert keys(store) == ["a"] and get(store, "a") == b"old"
