"""The main job, from the README and from an installation outside the checkout."""

import re
import shutil
from pathlib import Path

import pytest

from tests.mount.tools import sh, watchdog
from tests.support import Mount

ROOT = Path(__file__).parent.parent
UV = ROOT / ".tools/bin/uv"
FIRST_LINE, *OTHER_LINES = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1].splitlines()


@pytest.fixture
def home(mounts, tmp_path):
    mounts().point = tmp_path / "mnt"  # So that it is unmounted afterwards.
    with watchdog(tmp_path, 590):
        yield tmp_path


def run_main_job(first_line, cwd, home):
    script = "\n".join([first_line, *OTHER_LINES]).replace("~/", f"{home}/").replace("$HOME", str(home))
    reply = sh(script, cwd, timeout=300)
    assert "## daily/today.md#L1" in reply and "Refunds for order 8231 are collected from the door." in reply
    mount = Mount(home / "memory", home / "mnt")
    mount.run("wait", timeout=240)
    assert "all-MiniLM-L6-v2" in mount.status()["embeddings"]
    assert mount.found("reimbursement pickup")[0] == "daily/today.md"
    assert "long-term memory" in (mount / "HELP.md").read_text()


@pytest.mark.timeout(600)
def test_the_readmes_first_lines_work(home):
    run_main_job(FIRST_LINE, ROOT, home)


@pytest.mark.timeout(600)
def test_an_installation_outside_the_checkout_runs_the_main_job(home, s3_bucket):
    """From git, which builds the wheel and installs that."""
    copy = home / "copy"
    for name in sh("git ls-files --cached --others --exclude-standard", ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    script = f"""
        git -C copy init -q; git -C copy add -A
        git -C copy -c user.name=Ana -c user.email=ana@example.invalid -c commit.gpgsign=false commit -qm copy
        '{UV}' venv -q --python '{ROOT}/.venv/bin/python' env
        install() {{ '{UV}' pip install -q --python env -c copy/requirements.lock 'git+file://{copy}' "$@"; }}
        install --offline || install  # Online, uv may compile hnswlib again.
        rm -rf copy
    """
    sh(script, home, env={"HNSWLIB_NO_NATIVE": "1"}, timeout=400)
    run_main_job(FIRST_LINE.replace("scripts/run", "env -u PYTHONPATH env/bin/remefs mount"), home, home)
    installed = "env -u PYTHONPATH env/bin"
    assert sh(f"{installed}/python -c 'import remefs_backends as b; print(b.__file__)'", home).startswith(
        f"{home}/env/"
    )
    sh(f"{installed}/remefs umount mnt; {installed}/remefs sync --vault memory -o remote={s3_bucket.url}", home)
    assert "daily/today.md" in list(s3_bucket.files())
