"""Mounts that last for a block."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def remefs(*words: str | Path) -> str:
    done = subprocess.run([sys.executable, "-m", "remefs", *words], capture_output=True, text=True, timeout=3600)
    if done.returncode:
        raise SystemExit(done.stderr.strip())
    return done.stdout


@contextmanager
def remefs_mount(source: Path, point: Path, *options: str) -> Iterator[Path]:
    remefs("mount", source, point, "-o", ",".join(("embeddings=off", "dream=off", *options)))
    try:
        yield point
    finally:
        remefs("umount", point)


@contextmanager
def bindfs_mount(source: Path, point: Path) -> Iterator[Path]:
    for folder in (source, point):
        folder.mkdir()
    subprocess.run(["bindfs", source, point], check=True, timeout=60)
    try:
        yield point
    finally:
        subprocess.run(["fusermount3", "-uz", point], check=True, timeout=60)
