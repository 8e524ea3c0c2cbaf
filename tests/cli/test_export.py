import os

import pytest

from tests.journal.past import actions, notes
from tests.mount.tools import sh, snapshot
from tests.support import put

TEA = {
    "digest/wiki/tea.md": "Oolong. [[daily/2026-03-10/card]] [[coffee]] ![[cup.png]] [[nowhere]]\n",
    "daily/2026-03-10/card.md": "Asked for tea. [[session/dialog/1.jsonl#L1]]\n",
    "session/dialog/1.jsonl": '{"role": "user", "content": "Tea, please."}\n',
    "pictures/cup.png": "\0",
}
OTHERS = {"digest/wiki/coffee.md": "Black.\n", "session/dialog/2.jsonl": "{}\n", os.fsdecode(b"caf\xe9.md"): "x"}


@pytest.fixture
def mount(mounts):
    mount = mounts()
    left_out = {"mem_session/scratch.md": "x", ".git/config": "", "a.md~": "x"}
    for path, text in (TEA | OTHERS | left_out | {".remefs/config.toml": 'embeddings = "off"\n'}).items():
        put(mount.source, path, text)
    return mount.mount()


def test_an_export_is_a_plain_copy_with_settings_and_no_history_that_mounts(mount, mounts):
    copy = mounts("copy")
    sh("echo Milk. >> digest/wiki/coffee.md; chmod 700 digest/wiki; chmod 600 digest/wiki/tea.md", mount.point)
    assert sh(f"umask 22; remefs export {copy.source}", mount.point) == f"Exported 8 files to {copy.source}\n"
    assert notes(copy.source) == TEA | OTHERS | {"digest/wiki/coffee.md": "Black.\nMilk.\n"}
    assert snapshot(copy.source / "digest") == snapshot(mount.source / "digest")
    assert os.listdir(copy.source / ".remefs") == ["config.toml"] and not (copy.source / ".git").exists()
    assert copy.mount("").found("oolong")[0] == "digest/wiki/tea.md"
    assert actions(copy, "digest/wiki/coffee.md") == [[("digest/wiki/coffee.md", "found")]]


def test_a_part_comes_with_its_evidence_and_attachments_and_no_other_note(mount, tmp_path):
    mount.umount()
    sh(f"remefs export {tmp_path}/new/part tea.md", mount.source / "digest/wiki")
    assert notes(tmp_path / "new/part") == TEA


def test_an_export_that_cannot_work_says_why_and_writes_nothing(mount, tmp_path):
    for words, reason in [
        ([tmp_path], "is not empty"),
        ([mount / "copy"], "inside the vault"),
        ([tmp_path / "copy", "none.md"], "there is no none.md"),
        ([tmp_path / "copy", "mem_session"], "holds nothing that is exported"),
    ]:
        done = mount.run("export", *words, check=False)
        assert done.returncode == 1 and reason in done.stderr
    assert not (tmp_path / "copy").exists() and not (mount / "copy").exists()
