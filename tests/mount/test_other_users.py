import pytest

from tests.mount.tools import NOBODY, isolated
from tests.support import remefs

SETUP = """
    umask 022; mkdir notes; echo A heron. > notes/closed.md; chmod 600 notes/closed.md
    as() { setpriv --reuid=$1 --regid=$1 --groups=$2 sh -c "$3" 2>/dev/null || echo refused; }
    ask='grep -x "A heron." mnt/search/heron.md'
"""


@pytest.mark.slow
def test_allow_other_keeps_search_and_the_views_to_the_vaults_owner_and_root():
    script = f"""{SETUP}
        chown -R 1234 notes; remefs mount notes mnt -o embeddings=off,allow_other
        as 0 0 "$ask"; as 1234 1234 "$ask"; as {NOBODY} {NOBODY} 'test -s mnt/HELP.md && echo helped'
        for path in search/heron.md view/text/closed.md view/history/closed.md view/status.md; do
            as {NOBODY} {NOBODY} "cat mnt/$path"
        done
        remefs umount mnt; mkdir notes/search; remefs mount notes mnt -o embeddings=off,allow_other
        as 1234 1234 "$ask"; as {NOBODY} {NOBODY} "$ask"; as {NOBODY} {NOBODY} 'stat -c %s mnt/search/heron.md'
    """
    expected = ["A heron.", "A heron.", "helped", *["refused"] * 4, "A heron.", "refused", "refused"]
    assert isolated(script).splitlines() == expected


@pytest.mark.slow
def test_search_can_be_shared_with_one_group():
    script = f"""{SETUP}
        remefs mount notes mnt -o embeddings=off,allow_other,share_search=77
        as 1234 77 "$ask"; as 77 5 "$ask"; as 1234 78 "$ask"; as 1234 77 'cat mnt/closed.md'
    """
    assert isolated(script).splitlines() == ["A heron.", "A heron.", "refused", "refused"]


def test_sharing_search_without_letting_others_in_is_refused(tmp_path):
    done = remefs("mount", tmp_path / "notes", tmp_path / "mnt", "-o", "share_search", check=False)
    assert done.returncode == 1 and "goes with allow_other" in done.stderr
