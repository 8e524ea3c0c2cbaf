import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_desk_follows_the_policy_and_keeps_a_promise_to_one_buyer(tmp_path):
    command = [sys.executable, Path(__file__).parents[2] / "examples/after_sales.py", tmp_path / "shop"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    before, after, hers, his = re.split(r"(?m)^## (?:李强|王芳)：.*", printed)[1:]
    assert "七天" in before and "十五天" in after and "七天" not in after
    assert "周五" in hers and "李强" not in hers
    assert "李强" in his and not re.search("周五|王芳|杭州", before + after + his)
