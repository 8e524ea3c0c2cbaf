"""Mount a copy of a vault. Check that its links resolve, its notes are found and no file changes; then write to it."""

import argparse
import hashlib
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmark import reme_server
from benchmark.system import BenchError, until

from .mounts import remefs, remefs_mount

_STATE = (".remefs/", "metadata/remefs/")
_FACT = "The quillwort greenhouse is watered on Tuesdays."
_CHAT = [{"role": "user", "content": f"Please remember this. {_FACT}"}, {"role": "assistant", "content": "Noted."}]
_SEARCHED = 200


def snapshot(root: Path) -> dict[str, tuple[int, int, bytes]]:
    files = {str(path.relative_to(root)): path for path in root.rglob("*") if path.is_file() and not path.is_symlink()}
    return {
        name: (path.stat().st_mode, path.stat().st_mtime_ns, hashlib.sha256(path.read_bytes()).digest())
        for name, path in files.items()
        if not name.startswith(_STATE)
    }


def read(vault: Path, point: Path) -> Iterator[str]:
    """Yields what is wrong. A link may be broken in the vault itself, so those are only listed."""
    before = snapshot(vault)
    notes = sorted(name for name in before if name.endswith(".md") and not re.search(r"(^|/)\.", name))
    with remefs_mount(vault, point, "capture=manual"):
        remefs("wait", "--vault", point)
        for name in before:
            if (point / name).read_bytes() != (vault / name).read_bytes():
                yield f"{name} reads differently through the mount"
        pages = {note: (point / "view/links" / note).read_text().splitlines() for note in notes}
        links = [f"{note} {line[2:]}" for note, lines in pages.items() for line in lines if line.startswith("- line ")]
        broken = [link for link in links if " (broken: " in link]
        print(f"{len(before)} files, {len(notes)} notes; {len(links) - len(broken)} of {len(links)} links resolve")
        print("".join(f"  {link}\n" for link in broken), end="")
        sample = notes[:: len(notes) // _SEARCHED + 1]
        print(f"{sum(_is_found(point, note) for note in sample)} of {len(sample)} notes are found by their names")
    after = snapshot(vault)
    changed = sorted(name for name in before | after if before.get(name) != after.get(name))
    print(f"{len(changed)} files changed on disk")
    yield from (f"mounting changed {name}" for name in changed)


def _is_found(point: Path, note: str) -> bool:
    question = re.sub(r"[\W_]+", " ", Path(note).stem).strip() or "note"
    return any(hit["path"] == note for hit in json.loads((point / f"search/{question}.json").read_text())["hits"])


def write(vault: Path, point: Path) -> list[str]:
    """The notes that hold a new fact, once it has been captured and dreamt."""
    with remefs_mount(vault, point, "capture=manual"):
        (point / "session").mkdir(exist_ok=True)
        (point / "session/quillwort.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in _CHAT))
        for command in ("capture", "dream"):
            remefs(command, "--vault", point)
    return [name for name in sorted(snapshot(vault)) if name.endswith(".md") and _holds_fact(vault / name)]


def _holds_fact(file: Path) -> bool:
    return _FACT.rstrip(".").encode() in file.read_bytes()


def search_with_reme(vault: Path, home: Path, notes: list[str]) -> Iterator[str]:
    program = reme_server.install(Path(__file__).parents[2] / ".tools")
    wanted = [note for note in notes if note.startswith(("daily/", "digest/"))]  # It looks nowhere else.
    with reme_server.serving(program, vault, home) as reme:
        until(lambda: "quillwort" in reme.search("quillwort greenhouse"), "ReMe to find the new fact")
        answer = reme.search("quillwort greenhouse")
    print(f"ReMe {reme_server.VERSION} finds it in: {', '.join(note for note in wanted if note in answer)}")
    yield from (f"ReMe does not find {note}" for note in wanted if note not in answer)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/vaults", description=__doc__)
    parser.add_argument("vault", type=Path, metavar="PATH", help="an Obsidian vault or a ReMe workspace; only read")
    parser.add_argument("--reme", action="store_true", help="install ReMe, and have it search what remefs wrote")
    given = parser.parse_args()
    if not given.vault.is_dir():
        parser.error(f"{given.vault} is not a folder")
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        # Without remefs's state, or the copy would sync to the original's remote.
        vault = shutil.copytree(given.vault, top / "vault", True, shutil.ignore_patterns(".remefs", ".git"))
        faults = list(read(vault, top / "mnt"))
        notes = write(vault, top / "mnt")
        print(f"a new fact was captured and dreamt into: {', '.join(notes)}")
        if len(notes) < 2:
            faults.append("the new fact did not become both a card and a claim")
        elif given.reme:
            try:
                faults += search_with_reme(vault, top / "reme", notes)
            except BenchError as error:
                faults.append(str(error))
    print("".join(f"FAIL {fault}\n" for fault in faults), end="")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
