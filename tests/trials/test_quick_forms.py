"""A few rounds of each trial in scripts/trials."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"


def trial(tmp_path, words):
    """Its figures. A trial that finds a fault fails."""
    env = os.environ | {"PYTHONPATH": str(SCRIPTS), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-P", "-m", "faults", *words.split()]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=110)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_many_agents_lose_no_line_and_their_next_search_finds_it(tmp_path):
    figures = trial(tmp_path, "agents --agents 6 --seconds 2 --queries 120")
    assert figures["appends"] >= 6 and figures["different queries"] >= 120


@pytest.mark.slow
def test_what_was_fsynced_is_there_and_found_after_kill_9(tmp_path):
    assert trial(tmp_path, "crashes --rounds 2")["fsynced lines"]


@pytest.mark.slow
def test_a_vault_restarts_on_a_full_disk_and_catches_up_when_there_is_room(tmp_path):
    assert trial(tmp_path, "full-disk --rounds 1")["killed while full"] == 1


@pytest.mark.slow
def test_a_vault_whose_state_is_damaged_needs_no_hand(tmp_path):
    assert trial(tmp_path, "damage --rounds 1")["journal.db garbled"] == 1
