"""A person changes a note while a script holds it open."""

import contextlib
import subprocess

import pytest

from remefs.client.transports import open_local_transport
from remefs.errors import Conflict
from tests.journal.past import changes
from tests.support import eventually, put

STEPS = "".join(f"- step {n}\n" for n in range(1, 7))


@contextlib.contextmanager
def pausing_writer(root, redirection):
    start = "printf '# Run\\n- a typo, [[tea]]\\n\\n';" if redirection == ">" else ""
    loop = 'for i in 1 2 3 4 5 6; do echo "- step $i"; [ $i != 2 ] || sleep 4; done'
    with subprocess.Popen(["bash", "-c", f"{{ {start} {loop}; }} {redirection} notes/run.md"], cwd=root) as writer:
        eventually(lambda: "step 2" in (root / "notes/run.md").read_text())
        yield
    assert writer.returncode == 0


@pytest.fixture
def call(mount):
    put(mount.source, "notes/run.md", "# Run\n- a typo, [[tea]]\n\n")
    with contextlib.closing(open_local_transport(str(mount.source), {}, "test")) as harness:
        yield harness.call


@pytest.mark.parametrize("redirection", [">>", ">"])
@pytest.mark.parametrize("place", ["source", "point"])
def test_a_save_during_a_pause_keeps_the_edit_and_every_step(mount, call, place, redirection):
    with pausing_writer(getattr(mount, place), redirection):
        note = call("read", path="notes/run.md")
        call("save", path="notes/run.md", text=note["text"].replace("typo", "word"), version=note["version"])
    assert (mount / "notes/run.md").read_text() == "# Run\n- a word, [[tea]]\n\n" + STEPS


@pytest.mark.parametrize("place", ["source", "point"])
def test_an_undo_during_a_pause_takes_back_only_its_change(mount, call, place):
    call("update", path="notes/run.md", old="typo", new="mistake")
    change = changes(mount, "notes/run.md")[-1]["change"]
    with pausing_writer(getattr(mount, place), ">>"):
        mount.run("undo", change)
    assert (mount / "notes/run.md").read_text() == "# Run\n- a typo, [[tea]]\n\n" + STEPS


@pytest.mark.parametrize(
    ("old", "new", "path", "link"),
    [("notes/run.md", "ran.md", "ran.md", "tea"), ("tea.md", "cha.md", "notes/run.md", "cha")],
)
def test_a_move_during_a_pause_keeps_every_step(mount, call, old, new, path, link):
    put(mount.source, "tea.md", "Oolong\n")
    with pausing_writer(mount.source, ">>"):
        mount.run("mv", old, new)
    assert (mount / path).read_text() == f"# Run\n- a typo, [[{link}]]\n\n" + STEPS
    assert not (mount.source / old).exists()


def test_a_note_that_was_written_to_meanwhile_is_not_deleted(mount, call):
    with pausing_writer(mount.source, ">>"), pytest.raises(Conflict, match="nothing was changed"):
        call("delete", path="notes/run.md")
    assert (mount / "notes/run.md").read_text().endswith(STEPS)


def test_an_edit_of_a_file_that_stays_open_is_refused_and_changes_nothing(mount, call):
    with (mount.source / "notes/run.md").open("a") as log:
        with pytest.raises(Conflict, match=r"notes/run\.md is open for writing"):
            call("update", path="notes/run.md", old="typo", new="word")
        log.write(STEPS)
    assert (mount / "notes/run.md").read_text() == "# Run\n- a typo, [[tea]]\n\n" + STEPS
