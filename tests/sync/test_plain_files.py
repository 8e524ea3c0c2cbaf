"""The bucket as other tools see it, and what a round costs."""

import pytest

from tests.sync.bucket import CONDITIONS, HONOURS, HONOURS_ON_PUT
from tests.sync.machine import settle

ODD = {
    "a note.md": b"space\n",
    "a+note.md": b"plus\n",
    "100%25 %2F.md": b"percent\n",
    "笔记/周五.md": "部署\n".encode(),
    "empty.md": b"",
}


@pytest.mark.slow
def test_a_bucket_that_another_tool_filled_arrives_under_the_right_names(laptop, server, bucket):
    files = ODD | {f"notes/{n // 100}/{n}.md": b"%d\n" % n for n in range(2500)}
    for key, data in files.items():
        bucket.put(key, data)
    laptop.poll()
    assert len(server.poll()) <= 5
    assert laptop.files() == server.files() == bucket.plain_files() == files


def test_odd_names_reach_the_bucket_and_other_machines_as_they_are(laptop, server):
    for path, data in (files := ODD | {"latin-\udce9.md": b"not UTF-8\n"}).items():
        laptop.write(path, data)
    assert settle(laptop, server) == files


@pytest.mark.parametrize("conditions", CONDITIONS)
def test_another_tool_s_edit_is_merged_with_one_made_here(laptop, server, bucket, conditions):
    bucket.conditions = conditions
    laptop.write("a.md", "one\ntwo\n")
    settle(laptop, server)
    bucket.put("a.md", b"ONE\ntwo\n")
    laptop.append("a.md", "three\n")
    laptop.poll()
    assert bucket.read("a.md") == b"ONE\ntwo\nthree\n"
    assert settle(laptop, server) == {"a.md": b"ONE\ntwo\nthree\n"}


@pytest.mark.parametrize("conditions", [HONOURS, HONOURS_ON_PUT])
def test_with_conditions_a_file_put_at_the_last_moment_is_not_overwritten(laptop, bucket, conditions):
    bucket.conditions = conditions
    laptop.write("a.md", "one\ntwo\n")
    laptop.sync()
    laptop.append("a.md", "three\n")
    laptop.line.before("put", lambda: bucket.put("a.md", b"ONE\ntwo\n"), "a.md")
    assert settle(laptop) == {"a.md": b"ONE\ntwo\nthree\n"}


def test_another_tool_s_edit_follows_a_rename(laptop, bucket):
    laptop.write("a.md", "one\n")
    laptop.sync()
    bucket.put("a.md", b"one\ntwo\n")
    laptop.rename("a.md", "b.md")
    laptop.poll()
    assert settle(laptop) == {"b.md": b"one\ntwo\n"}


def test_another_tool_s_new_file_under_a_name_just_given_up_does_not_replace_the_renamed_one(laptop, server, bucket):
    laptop.write("a.md", "mine\n")
    settle(laptop, server)
    laptop.rename("a.md", "b.md")
    laptop.line.before("put", lambda: (bucket.put("a.md", b"theirs\n"), server.sync()), "b.md")
    assert settle(laptop, server) == {"a.md": b"theirs\n", "b.md": b"mine\n"}


def test_another_tool_can_delete_a_file_or_put_an_old_version_back(laptop, server, bucket):
    laptop.write("a.md", "old\n")
    laptop.write("a.md", "new\n")
    laptop.write("b.md", "b\n")
    settle(laptop, server)
    bucket.put("a.md", b"old\n")
    bucket.delete("b.md")
    assert settle(laptop, server) == {"a.md": b"old\n"}


@pytest.mark.parametrize("conditions", CONDITIONS)
@pytest.mark.slow
def test_a_poll_takes_one_request_and_a_changed_note_ten_at_most(laptop, server, bucket, conditions):
    bucket.conditions = conditions
    for n in range(200):
        laptop.write(f"notes/{n}.md", f"{n}\n")
    settle(laptop, server)
    for turn in range(80):  # Enough for segments to be packed.
        laptop.append("notes/7.md", f"turn {turn}\n")
        sent, received = laptop.poll(), server.poll()
        assert server.read("notes/7.md").endswith(f"turn {turn}\n")
        assert len(sent) <= 10 and len(received) <= 4
        assert len(laptop.poll()) == len(server.poll()) == 1
    assert len(bucket.keys(".remefs/log/")) < 70


def test_appending_to_a_transcript_adds_about_its_own_bytes_to_the_log(laptop, bucket):
    laptop.write("chat.jsonl", "".join(f'{{"n": {n**7}}}\n' for n in range(20_000)))
    laptop.sync()
    before = sum(len(bucket.read(key)) for key in bucket.keys(".remefs/"))
    laptop.append("chat.jsonl", '{"n": "last"}\n')
    laptop.sync()
    assert sum(len(bucket.read(key)) for key in bucket.keys(".remefs/")) - before < 2000
