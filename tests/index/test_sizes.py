"""The benchmark's groups for large vaults, at a small size. What they measure is checked, and not how long it takes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def bench(group, notes, work):
    done = subprocess.run(
        [sys.executable, "-P", "-m", "benchmark", "--only", group, "--notes", str(notes), "--work", work],
        env=os.environ | {"PYTHONPATH": f"{CHECKOUT}/scripts:{CHECKOUT}"},
        capture_output=True,
        text=True,
        timeout=110,
    )
    assert done.returncode == 0, done.stderr
    rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines() if line.startswith("|")]
    return {name: cells for name, *cells in rows}


@pytest.mark.slow
def test_ten_times_the_notes_are_searched_and_written_to_after_a_restart(tmp_path):
    rows = bench("scale", 20, tmp_path)
    assert {"restart to first answer, 200 notes", "write a note, then find it, 200 notes"} <= rows.keys()
    assert rows["resident memory, 200 notes"][-1] == "yes"


@pytest.mark.slow
def test_a_graph_built_from_stored_vectors_is_saved_and_finds_what_exact_search_does(tmp_path):
    rows = bench("million", 25, tmp_path)
    assert rows["vectors of 384 numbers"] == ["2,500"]
    assert float(rows["blocks of the exact 10 nearest vectors that it misses"][0].rstrip("%")) < 5
