"""The same random operations on the mount and on a plain folder give the same results."""

import errno
import os
import random
import stat

import pytest

PATHS = [f"{folder}{name}" for folder in ("", "", "", "d/", "e/", "d/e/") for name in ("a.md", "b.md", "茶", "d", "e")]
FLAGS = [0, os.O_CREAT, os.O_CREAT, os.O_CREAT | os.O_EXCL, os.O_CREAT | os.O_TRUNC, os.O_CREAT | os.O_APPEND]


class Side:
    def __init__(self, root):
        root.mkdir()
        self.root, self.handles = root, {}

    def apply(self, operation, *arguments):
        try:
            return operation(self, *arguments)
        except OSError as error:
            return errno.errorcode[error.errno]

    def open(self, slot, path, flags):
        self.close(slot)
        self.handles[slot] = os.open(self.root / path, flags, 0o640)

    def close(self, slot):
        if slot in self.handles:
            os.close(self.handles.pop(slot))

    def fd(self, slot):
        return self.handles.get(slot, 1 << 30)


def facts(status):
    return status.st_mode, *(() if stat.S_ISDIR(status.st_mode) else (status.st_nlink, status.st_size))


def contents(root):
    return {
        path.relative_to(root): (
            facts(path.lstat()),
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in root.rglob("*")
    }


def choose(rng):
    """An operation, as its name and a function of a side."""
    a, b, slot = rng.choice(PATHS), rng.choice(PATHS), rng.randrange(4)
    size, offset = rng.choice((0, 1, 70, 4096, 5000, 140_000)), rng.choice((0, 3, 4095, 9000))
    data = (b"word%d \n" % rng.randrange(1000) * size)[:size]
    flags = rng.choice(FLAGS) | rng.choice((os.O_RDWR, os.O_RDWR, os.O_WRONLY))
    mode, moment = rng.choice((0o700, 0o755, 0o770)), rng.randrange(10**18)
    operations = {
        "open": lambda s: s.open(slot, a, flags),
        "open to read": lambda s: s.open(slot, a, os.O_RDONLY),
        "close": lambda s: s.close(slot),
        "write": lambda s: os.write(s.fd(slot), data),
        "pwrite": lambda s: os.pwrite(s.fd(slot), data, offset),
        "read": lambda s: os.read(s.fd(slot), size + 1),
        "pread": lambda s: os.pread(s.fd(slot), size + 1, offset),
        "ftruncate": lambda s: os.ftruncate(s.fd(slot), size),
        "fchmod": lambda s: os.fchmod(s.fd(slot), mode),
        "fstat": lambda s: facts(os.fstat(s.fd(slot))),
        "save": lambda s: (s.root / a).write_bytes(data),
        "load": lambda s: (s.root / a).read_bytes(),
        "truncate": lambda s: os.truncate(s.root / a, size),
        "rename": lambda s: os.rename(s.root / a, s.root / b),
        "link": lambda s: os.link(s.root / a, s.root / b, follow_symlinks=False),
        "symlink": lambda s: os.symlink(os.path.basename(b), s.root / a) if a.endswith("茶") else None,
        "readlink": lambda s: os.readlink(s.root / a),
        "unlink": lambda s: os.unlink(s.root / a),
        "mkdir": lambda s: os.mkdir(s.root / a, mode) if a.endswith(("d", "e")) and "." not in a else None,
        "rmdir": lambda s: os.rmdir(s.root / a),
        "list": lambda s: sorted(os.listdir(s.root / a)),
        "chmod": lambda s: os.chmod(s.root / a, mode),
        "utime": lambda s: os.utime(s.root / a, ns=(1, moment)) or (s.root / a).stat().st_mtime_ns,
        "lstat": lambda s: facts(os.lstat(s.root / a)),
    }
    name = rng.choice([*operations, "open", "write", "mkdir", "rename", "unlink"])
    return f"{name}: {a=} {b=} {slot=} {size=} {offset=} {flags=:o}", operations[name]


@pytest.mark.parametrize("seed", range(3))
def test_random_operations_cannot_tell_the_mount_from_a_plain_folder(mount, tmp_path, seed):
    rng = random.Random(seed)
    for run in range(4):
        mounted, plain = Side(mount / f"run{run}"), Side(tmp_path / f"run{run}")
        try:
            for step in range(1000):
                name, operation = choose(rng)
                assert mounted.apply(operation) == plain.apply(operation), f"run {run}, step {step}, {name}"
        finally:
            for slot in range(4):
                mounted.close(slot)
                plain.close(slot)
        assert contents(mounted.root) == contents(plain.root) == contents(mount.source / f"run{run}")
