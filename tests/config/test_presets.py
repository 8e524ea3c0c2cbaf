import re
from dataclasses import replace
from pathlib import Path

import pytest

from remefs.config.presets import SHIPPED
from remefs.config.settings import CONFIG_FILE, load_settings
from remefs.errors import RemefsError
from tests.support import put


def test_the_manuals_example_is_read(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/ranking.md").read_text()
    put(tmp_path, CONFIG_FILE, re.search("```toml\n(.*?)```", manual, re.DOTALL)[1])
    settings = load_settings(tmp_path, {"preset": "Billing"})
    preset = settings.presets[settings.preset]
    assert (preset.folders, preset.tag_weights, preset.budget) == (("digest", "daily"), {"draft": 0.2}, 1000)


def test_a_shipped_preset_keeps_what_the_vault_does_not_set(tmp_path):
    put(tmp_path, CONFIG_FILE, "[presets.Support]\nbudget = 300")
    assert load_settings(tmp_path, {}).presets == SHIPPED | {"support": replace(SHIPPED["support"], budget=300)}


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("half_life = 3", "'half_life'; did you mean 'half_life_days'"),
        ("conflict = 'newst'", "conflict: .*did you mean 'newest'"),
        ("masks = ['e-mail']", "masks: .*did you mean 'email'"),
        ("budget = 1", "budget must be from 50"),
        ("hops = 'many'", "hops must be a number"),
        ("folder_weights = { digest = -1 }", "folder_weights.digest must be a number"),
        ("tag_weights = ['a']", "tag_weights must be a table"),
        ("folders = [1]", "folders must be text"),
        ("mask_patterns = ['(']", "mask_patterns: .* is not a regular expression"),
    ],
)
def test_a_mistake_names_the_file_the_preset_the_key_and_the_nearest(tmp_path, line, told):
    put(tmp_path, CONFIG_FILE, f"[presets.mine]\n{line}")
    with pytest.raises(RemefsError, match=rf"config.toml: \[presets.mine\].*{told}"):
        load_settings(tmp_path, {})


def test_an_unknown_preset_is_blamed_on_where_it_was_chosen(tmp_path):
    put(tmp_path, CONFIG_FILE, "preset = 'codng'")
    with pytest.raises(RemefsError, match="config.toml: .*did you mean 'coding'"):
        load_settings(tmp_path, {})
    with pytest.raises(RemefsError, match="^-o: .*did you mean 'deep'"):
        load_settings(tmp_path, {"preset": "dep"})


def test_only_takes_folders_however_they_are_spelt(tmp_path):
    assert load_settings(tmp_path, {"only": "./digest//wiki/:/daily"}).shown == ("digest/wiki", "daily")


@pytest.mark.parametrize("only", [".", "/", "daily:", "../other", "daily/.."])
def test_only_must_name_folders_inside_the_vault(tmp_path, only):
    with pytest.raises(RemefsError, match="must name folders"):
        load_settings(tmp_path, {"only": only})
