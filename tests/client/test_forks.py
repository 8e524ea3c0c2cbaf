import subprocess
import sys

import pytest

_PROGRAM = """
import os, sys
from remefs import Memory, RemefsError

memory = Memory.open(sys.argv[1], embeddings="off")
memory.write_memory("Before the fork.")
if not os.fork():
    try:
        memory.write_memory("Through the parent's.")
    except RemefsError as error:
        assert "before a fork" in str(error)
    Memory.open(sys.argv[1]).write_memory("From the child.")
    sys.exit()
assert os.wait()[1] == 0
with Memory.open(sys.argv[1]) as second:
    print(memory.read(second.write_memory("After it.").path), end="")
"""


@pytest.mark.slow
def test_a_forked_child_opens_its_own_and_leaves_the_parents_open(tmp_path):
    done = subprocess.run([sys.executable, "-c", _PROGRAM, tmp_path], capture_output=True, text=True, timeout=60)
    assert done.stdout == "- Before the fork.\n- From the child.\n- After it.\n", done.stderr
