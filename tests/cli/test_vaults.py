"""Vaults as other programs write them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.mount.tools import snapshot
from tests.support import put, remefs

SCRIPTS = Path(__file__).parents[2] / "scripts"
VAULT = {
    ".obsidian/app.json": "{}",
    "Attachments/cog.svg": "<svg><title>cog</title></svg>",
    "Home.md": "---\r\ntags: a\r\n---\r\n![[cog.svg#icon]] [[green tea#Brewing|tea]] [[绿茶#^a1]] [[Gone]]\r\n",
    "Drinks/Green tea.md": "# Brewing\n\nAt 80 degrees. [Back](../Home.md)\n",
    "Drinks/绿茶.md": "龙井产于杭州。\n\n![[cog.svg]]^a1\n",
    "daily/2026-03-10/kettle.md": "---\nname: kettle\ndescription: A new kettle\n---\nSee [[Drinks/Green tea.md]].\n",
}


@pytest.mark.slow
def test_a_vault_of_obsidians_and_remes_is_read_unchanged_and_can_be_dreamt_into(tmp_path):
    for path, text in VAULT.items():
        put(tmp_path, path, text)
    before = snapshot(tmp_path)
    command = [sys.executable, "-m", "conformance.vaults", tmp_path]
    done = subprocess.run(command, cwd=SCRIPTS, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[:4] == [
        "6 files, 4 notes; 6 of 7 links resolve",
        "  Home.md line 4: Gone (broken: no such file)",
        "4 of 4 notes are found by their names",
        "0 files changed on disk",
    ]
    assert "digest/" in done.stdout and snapshot(tmp_path) == before


@pytest.mark.slow
def test_mv_mends_reference_style_links_and_leaves_their_lookalikes(tmp_path):
    others = "[^1]: tea.md\r\n[Ana]: tea\r\n[web]: https://example.com/tea.md\r\n```\r\n[code]: tea.md\r\n```\r\n"
    put(tmp_path, "tea.md", "See [home].\n\n[home]: ./home.md\n")
    put(tmp_path, "home.md", f"[Tea][a], [b]\r\n\r\n[a]: tea.md#top 'Tea'\r\n  [b]: <tea.md>\r\n{others}")
    remefs("mv", "tea.md", "drinks/green tea.md", "--vault", tmp_path, "-o", "embeddings=off")
    mended = "[a]: drinks/green%20tea.md#top 'Tea'\r\n  [b]: <drinks/green tea.md>\r\n"
    assert (tmp_path / "home.md").read_bytes().decode() == f"[Tea][a], [b]\r\n\r\n{mended}{others}"
    assert (tmp_path / "drinks/green tea.md").read_text().endswith("[home]: ../home.md\n")
