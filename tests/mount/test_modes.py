import os
import stat

from tests.mount.tools import sh
from tests.support import put


def test_a_new_files_mode_follows_its_makers_umask_and_not_the_daemons(mounts):
    mount = mounts()
    sh(f"umask 077; remefs mount {mount.source} {mount.point} -o embeddings=off", mount.source.parent)
    script = "for mask in 000 027; do umask $mask; echo x > f$mask; mkdir d$mask; mkfifo p$mask; done"
    for modes in (sh(f"{script}; stat -c %a [dfp]0*", mount.point), sh("stat -c %a [dfp]0*", mount.source)):
        assert modes.split() == ["777", "750", "666", "640", "666", "640"]


def test_chmod_reaches_the_new_file_just_after_a_held_one_was_replaced_in_the_source(mount):
    for n in range(10):
        put(mount.point, f"{n}.md", "old").chmod(0o644)
        with (mount / f"{n}.md").open() as held:
            put(mount.source, "draft", "new").replace(mount.source / f"{n}.md")
            (mount / f"{n}.md").chmod(0o600)
            assert stat.S_IMODE((mount.source / f"{n}.md").stat().st_mode) == 0o600
            assert (stat.S_IMODE(os.fstat(held.fileno()).st_mode), held.read()) == (0o644, "old")


def test_indexing_and_keeping_a_note_leave_its_access_time_alone(mount):
    put(mount.point, "birds/n.md", "A heron.\n")
    for path in ("birds/n.md", "birds"):
        os.utime(mount / path, (1000, 2000))
    mount.run("wait")
    assert [(mount.source / path).stat().st_atime for path in ("birds/n.md", "birds")] == [1000, 1000]
