"""Sync as a user meets it: real mounts and commands, on a real S3 server."""

import contextlib
import json
import os
import pty
import random
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest

from tests import s3
from tests.mount.tools import isolated, watchdog
from tests.support import REMEFS, Mount, eventually, put, remefs

KEYWORDS = "embeddings=off"


class Machine(Mount):
    """A working folder for the bucket, with a network of its own."""

    def __init__(self, mount, url, link):
        super().__init__(mount.source, mount.point)
        self.url, self.link, self.env = url, link, {"AWS_ENDPOINT_URL": link.endpoint}

    def mount(self, poll=0.2, options=KEYWORDS):
        remefs("mount", self.url, self.point, "-o", f"{options},workdir={self.source},poll={poll}", env=self.env)
        return self

    def read(self, path):
        with contextlib.suppress(FileNotFoundError):
            return (self / path).read_text()

    def append(self, path, text):
        with (self / path).open("a") as file:
            file.write(text)

    def status_page(self):
        return self.read("view/status.md")


@pytest.fixture(autouse=True)
def no_mount_hangs_for_ever(tmp_path):
    with watchdog(tmp_path):
        yield


@pytest.fixture
def bucket(s3_bucket):
    """The real one, where the other tests in this folder have a simulated one."""
    return s3_bucket


@pytest.fixture
def machines(mounts, s3_server, bucket):
    made = []

    def make(name):
        made.append(Machine(mounts(name), bucket.url, s3.Link(s3_server)))
        return made[-1]

    yield make
    for machine in made:
        machine.link.state = "up"
        remefs("umount", machine.point, check=False)
        machine.link.close()


@pytest.fixture
def laptop(machines):
    return machines("laptop").mount()


@pytest.fixture
def server(machines):
    return machines("server").mount()


def notes(root):
    files = (file for file in root.rglob("*") if file.is_file())
    found = ((str(file.relative_to(root)), file) for file in files)
    return {path: file.read_bytes() for path, file in found if not path.startswith((".remefs/", "metadata/"))}


def write_notes(root, count):
    for n in range(count):
        put(root, f"daily/{n}.md", f"Note {n}.\n")


def settle(*mounts):
    for mount in (*mounts, *mounts[:-1]):
        mount.run("sync")


def failure(*words, **more):
    done = remefs(*words, check=False, **more)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def test_what_one_machine_writes_shows_in_the_others_mount_and_search(laptop, server, bucket):
    assert server.read("daily/birds.md") is None and server.found("heron") == []
    laptop.append("daily/birds.md", "A heron.\n")
    eventually(lambda: server.read("daily/birds.md") == "A heron.\n")
    assert server.found("heron") == ["daily/birds.md"]

    put(server.point, "daily/birds.md", "A stork.\n")
    eventually(lambda: laptop.read("daily/birds.md") == "A stork.\n")
    assert (laptop.found("stork"), laptop.found("heron")) == (["daily/birds.md"], [])

    (laptop / "daily/birds.md").rename(laptop / "digest/鸟 a+b%.md")
    eventually(lambda: server.found("stork") == ["digest/鸟 a+b%.md"] and not os.listdir(server / "daily"))
    eventually(lambda: bucket.files() == {"digest/鸟 a+b%.md": b"A stork.\n"})
    assert "A heron." in server.read("view/history/digest/鸟 a+b%.md")


def test_two_machines_that_worked_offline_end_alike_with_every_line(laptop, server, bucket):
    for name, text in {"log": "Start.\n", "tea": "Oolong.\n", "old": "Old.\n", "price": "Price: 1\n"}.items():
        put(laptop.point, f"{name}.md", text)
    settle(laptop, server)
    laptop.link.state = server.link.state = "down"
    for machine, name in ((laptop, "laptop"), (server, "server")):
        machine.append("log.md", f"From the {name}.\n")
        put(machine.point, "price.md", f"Price: ask the {name}\n")
        assert sorted(machine.found(name)) == ["log.md", "price.md"]
    put(laptop.point, "tea.md", "Oolong, no sugar.\n")
    (server / "tea.md").unlink()
    (server / "old.md").unlink()
    eventually(lambda: laptop.status()["sync"]["error"])
    assert "Unsent: 3 files; `remefs sync`" in laptop.status_page() and "cannot reach" in laptop.status_page()

    laptop.link.state = server.link.state = "up"
    eventually(lambda: laptop.status()["conflicts"] and notes(laptop.source) == notes(server.source) == bucket.files())
    settle(laptop, server)
    (copy,) = server.status()["conflicts"]
    assert sorted(notes(server.source)) == sorted(["log.md", "tea.md", "price.md", copy])
    assert sorted(server.read("log.md").splitlines()) == ["From the laptop.", "From the server.", "Start."]
    assert server.read("tea.md") == "Oolong, no sugar.\n"
    assert {server.read("price.md"), server.read(copy)} == {"Price: ask the laptop\n", "Price: ask the server\n"}
    assert f"{copy} (of price.md)" in server.status_page() and "Unsent: nothing" in server.status_page()
    assert laptop.status()["warnings"] == [] and laptop.status()["sync"]["last_sync"]

    (server / copy).unlink()
    eventually(lambda: not laptop.status()["conflicts"])


def test_a_file_that_is_open_for_writing_is_not_pulled_from_under_its_writer(laptop, server):
    laptop.append("log.md", "Start.\n")
    settle(laptop, server)
    with (server / "log.md").open("ab", buffering=0) as file:
        laptop.append("log.md", "From the laptop.\n")
        eventually(lambda: "log.md is open for writing" in server.status_page())
        file.write(b"From the server.\n")
        assert server.read("log.md") == "Start.\nFrom the server.\n"
    eventually(lambda: laptop.read("log.md") == server.read("log.md"))
    assert sorted(server.read("log.md").splitlines()) == ["From the laptop.", "From the server.", "Start."]


def test_another_tools_add_change_and_delete_are_picked_up(machines, bucket):
    first = {"a b+c%20.md": b"A heron.\n", "记忆/茶.md": "乌龙茶\n".encode(), "empty.md": b"", "gone.md": b"An ibis.\n"}
    for key, data in {"folder/": b"", **first}.items():
        bucket.put(key, data)
    laptop = machines("laptop").mount()
    laptop.run("wait")
    assert notes(laptop.source) == first

    bucket.put("a b+c%20.md", b"A stork.\n")
    bucket.put("new.md", b"An egret.\n")
    bucket.delete("gone.md")
    laptop.run("sync", "--quick")
    assert notes(laptop.source) == first
    laptop.run("sync")
    assert [laptop.found(bird) for bird in ("stork", "egret", "heron", "ibis")] == [["a b+c%20.md"], ["new.md"], [], []]
    assert notes(laptop.source) == bucket.files() and "An ibis." in laptop.read("view/history/gone.md")


@pytest.mark.parametrize("kind", ["bucket", "folder"])
def test_an_existing_folder_is_given_a_remote_and_keeps_it(mounts, bucket, tmp_path, kind):
    (nas := tmp_path / "nas").mkdir()
    options = f"{KEYWORDS},remote={bucket.url if kind == 'bucket' else nas}"
    ours, theirs = mounts("ours"), mounts("theirs")
    put(ours.source, "ours.md", "A heron.\n")
    put(ours.source, "mem_session/scratch.md", "Not for sharing.\n")
    put(theirs.source, "theirs.md", "A stork.\n")
    ours.mount(options).umount()
    settle(theirs.mount(options), ours.mount(KEYWORDS))
    assert (ours.found("stork"), theirs.found("heron")) == (["theirs.md"], ["ours.md"])
    plain = bucket.files() if kind == "bucket" else notes(nas)
    assert plain == notes(theirs.source) == {"ours.md": b"A heron.\n", "theirs.md": b"A stork.\n"}


def test_mount_t_takes_a_bucket(bucket):
    bucket.put("theirs.md", b"A stork.\n")
    script = f"""
        mount -t tmpfs none /sbin/; remefs install-helper >/dev/null; mkdir mnt
        mount -t remefs {bucket.url} mnt -o _netdev,{KEYWORDS}
        remefs wait --vault mnt; grep -x 'A stork.' mnt/search/stork.md
        echo A heron. > mnt/ours.md; umount mnt
        flock "$XDG_DATA_HOME"/remefs/*/.remefs/local/lock true
    """
    assert isolated(script) == "A stork.\n"
    assert bucket.get("ours.md") == b"A heron.\n"


def test_unmounting_sends_what_is_left_or_says_that_it_could_not(laptop, bucket):
    laptop.append("a.md", "A heron.\n")
    assert laptop.umount().stderr == ""
    assert bucket.files() == {"a.md": b"A heron.\n"}

    laptop.link.state = "down"
    laptop.mount().append("a.md", "A stork.\n")
    assert laptop.found("heron") == laptop.found("stork") == ["a.md"]
    assert f"1 files were not sent (sync is paused: cannot reach the endpoint {laptop.link.endpoint}" in (
        laptop.umount().stderr
    )
    assert "1 files were not sent" in (laptop.source / ".remefs/local/log").read_text()

    laptop.link.state = "up"
    remefs("sync", "--vault", laptop.source)
    assert bucket.files() == {"a.md": b"A heron.\nA stork.\n"}


def test_a_network_that_never_answers_holds_up_neither_the_mount_nor_its_end(laptop):
    laptop.append("a.md", "A heron.\n")
    laptop.umount()
    laptop.link.state = "silent"
    laptop.link.requests.clear()
    laptop.mount()
    eventually(lambda: laptop.link.requests)
    assert laptop.found("heron") == ["a.md"]
    assert laptop.umount().stderr == ""
    assert len(laptop.link.requests) == 1, "it waited until the request timed out"


def test_a_quiet_round_and_a_changed_note_take_few_requests(machines):
    laptop, server = machines("laptop").mount(poll=0), machines("server").mount(poll=0)
    write_notes(laptop.point, 30)
    settle(laptop, server)
    for machine in (laptop, server):
        machine.run("wait")
        machine.link.requests.clear()
        machine.run("sync", "--quick")
        assert len(machine.link.requests) == 1
        machine.link.requests.clear()
    laptop.append("daily/7.md", "A heron.\n")
    laptop.run("sync", "--quick")
    server.run("sync", "--quick")
    assert server.found("heron") == ["daily/7.md"]
    assert len(laptop.link.requests) <= 10 and len(server.link.requests) <= 4


def test_commands_reach_a_bucket_that_is_not_mounted(bucket, tmp_path):
    bucket.put("a.md", b"A heron.\n")
    vault = ("--vault", bucket.url, "-o", KEYWORDS)
    assert f"no copy of {bucket.url}" in failure("search", "heron", *vault)
    assert not (tmp_path / "data").exists()
    done = remefs("sync", *vault)
    assert (done.stdout, done.stderr) == (f"In sync with {bucket.url}.\n", "")
    assert "A heron." in remefs("search", "heron", *vault).stdout
    assert json.loads(remefs("status", "--json", *vault).stdout)["sync"]["last_sync"]


def test_a_buckets_name_leads_to_its_mount_wherever_the_working_folder_is(laptop, bucket):
    assert json.loads(remefs("status", "--json", "--vault", bucket.url).stdout)["mountpoint"] == str(laptop.point)


@pytest.mark.parametrize("mounted", [True, False], ids=["mounted", "unmounted"])
def test_sync_shows_its_progress_on_a_terminal(machines, bucket, mounted):
    laptop = machines("laptop")
    laptop.source.mkdir()
    if mounted:
        laptop.mount(poll=0).run("wait")
    write_notes(laptop.source, 20)
    laptop.link.delay = 0.2
    screen, terminal = pty.openpty()
    words = [REMEFS, "sync", "--vault", bucket.url, "-o", f"{KEYWORDS},workdir={laptop.source}"]
    env = os.environ | laptop.env | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL, stderr=terminal) as command:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as output:
            while data := output.read(4096):
                shown += data
    assert command.returncode == 0 and re.search(rb"Sending files.*\d+/\d+", shown), shown
    assert len(bucket.files()) == 20


def test_an_emptied_bucket_or_another_prefix_stops_sync_and_deletes_nothing(mounts, bucket, s3_server):
    vault = mounts()
    write_notes(vault.source, 12)
    written = notes(vault.source)
    vault.mount(f"{KEYWORDS},remote={bucket.url}").run("sync")
    vault.umount()

    other = s3.Prefix(s3_server, bucket.url.split("/")[3] + "/other")
    elsewhere = ("sync", "--vault", vault.source, "-o", f"remote={other.url}")
    assert "no longer holds this vault" in failure(*elsewhere) and other.keys() == []
    remefs("sync", "--vault", other.url, "-o", KEYWORDS)
    assert "holds another vault" in failure(*elsewhere) and other.files() == {}

    for key in bucket.keys():  # noqa: SIM118
        bucket.delete(key)
    vault.mount(KEYWORDS)
    assert f"{bucket.url} no longer holds this vault" in failure("sync", "--vault", vault.point)
    assert "`remefs sync --adopt`" in vault.run("status").stdout
    assert notes(vault.source) == written and bucket.keys() == []
    vault.run("sync", "--adopt")
    assert bucket.files() == written


def test_a_mass_delete_is_held_until_someone_decides(laptop, server, bucket):
    write_notes(laptop.point, 30)
    settle(laptop, server)
    written = notes(server.source)
    for key in written:
        bucket.delete(key)
    assert "the deletion of 30 files is held" in failure("sync", "--vault", laptop.point)
    laptop.run("sync", "--restore")
    assert bucket.files() == notes(laptop.source) == written

    for decision, left in (("--restore", written), ("--allow-deletes", {})):
        shutil.rmtree(laptop / "daily")
        assert "the deletion of 30 files is held" in failure("sync", "--vault", laptop.point)
        assert "`remefs sync --allow-deletes`" in laptop.status_page()
        server.run("sync")
        assert notes(server.source) == bucket.files() == written
        laptop.run("sync", decision)
        server.run("sync")
        assert notes(laptop.source) == notes(server.source) == bucket.files() == left


@pytest.mark.parametrize("slip", ["key", "secret", "bucket", "endpoint"])
def test_a_first_mount_that_cannot_reach_its_bucket_names_the_cause(mounts, s3_server, bucket, slip):
    if slip in ("key", "secret") and not s3_server.is_real:
        pytest.skip("moto takes any keys")
    with contextlib.closing(s3.Link(s3_server)) as link:
        link.state = "down"
        url, env, words = {
            "key": (bucket.url, {"AWS_ACCESS_KEY_ID": "mistyped"}, "refused the keys (InvalidAccessKeyId)"),
            "secret": (bucket.url, {"AWS_SECRET_ACCESS_KEY": "mistyped"}, "refused the keys (SignatureDoesNotMatch)"),
            "bucket": ("s3://taem/memory", {}, "the bucket taem does not exist"),
            "endpoint": (bucket.url, {"AWS_ENDPOINT_URL": link.endpoint}, f"cannot reach the endpoint {link.endpoint}"),
        }[slip]
        point = mounts().point
        said = failure("mount", url, point, "-o", KEYWORDS, env=env)
    assert words in said and "mistyped" not in said and not os.path.ismount(point)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["s3:/team/memory"], "neither a folder nor s3://BUCKET/PREFIX"),
        (["notes", "-o", "remote=s3:team"], "neither a folder nor s3://BUCKET/PREFIX"),
        ([f"s3://{s3.KEY}:{s3.SECRET}@team/memory"], "keys go in the AWS_* variables"),
        (["s3://team/memory", "-o", "remote=s3://team/other"], "-o remote goes with a folder"),
    ],
)
def test_a_mistyped_source_makes_nothing(bucket, mounts, tmp_path, words, advice):
    said = failure("mount", words[0], mounts().point, *words[1:], cwd=tmp_path)
    assert advice in said and s3.SECRET not in said and os.listdir(tmp_path) == []


def test_the_keys_are_in_no_byte_of_the_vault_its_state_or_the_bucket(laptop, bucket):
    laptop.append("a.md", "A heron.\n")
    laptop.run("sync")
    laptop.umount()
    laptop.env |= {"AWS_SECRET_ACCESS_KEY": f"{s3.SECRET}-revoked"}
    laptop.mount().append("a.md", "A stork.\n")
    said = laptop.run("sync", check=False).stderr + laptop.status_page() + laptop.umount().stderr
    kept = [file.read_bytes() for file in laptop.source.rglob("*") if file.is_file()]
    kept += [*map(bucket.get, bucket.keys()), "".join(bucket.keys()).encode(), said.encode()]
    for data in list(kept):
        for start in re.finditer(rb"\x78[\x01\x9c]", data):
            with contextlib.suppress(zlib.error):
                kept.append(zlib.decompressobj().decompress(data[start.start() :]))
    everything = b"\n".join(kept)
    assert b'"versions"' in everything, "the segments were not unpacked"
    assert s3.SECRET.encode() not in everything and s3.KEY.encode() not in everything


def test_a_large_file_syncs_without_being_held_in_memory(machines, bucket):
    def peak(machine):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{machine.status()['pid']}/status").read_text())[1]) * 1024

    # On a slow machine, capture would come to the file meanwhile, and add what it reads of it to the peak.
    laptop, server = (machines(name).mount(options=f"{KEYWORDS},capture=manual") for name in ("laptop", "server"))
    laptop.append("a.md", "A heron.\n")
    settle(laptop, server)
    before = {machine: peak(machine) for machine in (laptop, server)}
    data = random.Random(1).randbytes(100_000_000)
    put(laptop.point, "resource/film.bin", data)
    laptop.run("sync")
    server.run("sync")
    assert {zlib.crc32(copy) for copy in (data, (server / "resource/film.bin").read_bytes())} == {
        zlib.crc32(bucket.get("resource/film.bin"))
    }
    assert any("partNumber=2" in request for request in laptop.link.requests)
    growth = [peak(machine) - before[machine] for machine in before]
    assert max(growth) < len(data) * 0.6
