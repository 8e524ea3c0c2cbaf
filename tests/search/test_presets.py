import math

import pytest

from tests.search.asking import ask, found

pytestmark = pytest.mark.slow

OLD, NEW, DIGEST = "daily/2020-01-01.md", "daily/2022-01-01.md", "digest/returns.md"
STATES = {
    OLD: "The window for shoe returns is 14 days.",
    NEW: "The window for shoe returns is 30 days.",
    DIGEST: "---\ndate: 2021-01-01\ntags: [billing/eu]\n---\nThe window for shoe returns is 21 days.",
}


def shown(vault, keys, options="", question="shoe returns"):
    return found(vault(STATES, f"[presets.mine]\n{keys}"), question, f"preset=mine/{options}")


@pytest.mark.parametrize(
    ("keys", "paths"),
    [
        ("folders = ['digest']", [DIGEST]),
        ("folders = './Digest/'", [DIGEST]),
        ("tags = ['#Billing']", [DIGEST]),
        ("folder_weights = { daily = 0 }", [DIGEST]),
        ("folder_weights = { './digest' = 0 }", [OLD, NEW]),
        ("tag_weights = { billing = 0 }", [OLD, NEW]),
        ("folder_weights = { digest = 0.01 }", [OLD, NEW, DIGEST]),
        ("folder_weights = { digest = 0 }\nhalf_life_days = 365", [NEW, OLD]),
        ("conflict = 'both'", [DIGEST, OLD, NEW]),
        ("conflict = 'newest'", [NEW]),
        ("conflict = 'oldest'", [OLD]),
        ("conflict = 'digest'", [DIGEST]),
    ],
)
@pytest.mark.slow
def test_each_key_shapes_the_reply(vault, keys, paths):
    assert shown(vault, keys) == paths


def test_in_replaces_a_presets_folders(vault):
    assert shown(vault, "folders = ['digest']", "in=daily") == [OLD, NEW]


def test_a_slip_in_a_presets_folders_does_not_look_like_an_empty_memory(vault):
    service = vault(STATES, "[presets.mine]\nfolders = ['digets']", preset="mine")
    assert "digets names no folder" in ask(service, "shoe").error


def test_age_halves_a_score_four_times_at_most(vault):
    hits = ask(vault(STATES, "[presets.mine]\nhalf_life_days = 1"), "shoe", "preset=mine").hits
    assert {hit.path: hit.channels["preset"] for hit in hits}[OLD] == round(-4 * math.log(2), 3)


def test_a_conflict_never_hides_the_very_thing_that_was_asked_for(vault):
    line = "Order {} was refunded in full to the card."
    service = vault({OLD: line.format(8231), NEW: line.format(9442)}, preset="support")
    assert "8231" in ask(service, "was order 8231 refunded?").hits[0].text
    assert found(service, "which order was refunded in January 2020?")[0] == OLD
    assert found(service, "which order was refunded?") == [NEW]


def test_an_option_beats_a_presets_budget_and_hops(vault):
    notes = {f"{n}.md": f"Shoe number {n} is on the shelf." for n in range(30)}
    service = vault(
        notes | {"a.md": "Sock: [[b]]", "b.md": "Wool."}, "preset = 'p'\n[presets.p]\nbudget = 50\nhops = 0"
    )
    assert len(ask(service, "shoe").markdown()) <= 200 < len(ask(service, "shoe", "budget=500").markdown())
    assert found(service, "sock") == ["a.md"] and found(service, "sock", "hops=1") == ["a.md", "b.md"]


def test_rrf_gives_each_channel_one_vote(vault):
    service = vault(STATES | {"hat.md": "A hat, and a shoe."}, "[presets.mine]\nfusion = 'rrf'")
    hits = ask(service, "shoe window in 2022", "preset=mine").hits
    assert hits[0].path == NEW and hits[0].channels["time"] == round(60 / 11, 3)
    assert found(service, "hat", "preset=mine") == ["hat.md"]


@pytest.mark.parametrize(
    ("preset", "best", "masked"),
    [
        ("support", "resource/a.md", "[phone] [email] [key]"),
        ("coding", "digest/procedure/b.md", "555-0132 a@b.org [key]"),
        ("personal", "digest/personal/c.md", "555-0132 a@b.org [key]"),
    ],
)
def test_a_shipped_preset_favours_its_folders_and_masks(vault, preset, best, masked):
    notes = {"a.md": "Deploy early.", best: "Deploy later."}
    service = vault(notes | {"card.md": "Card: 555-0132 a@b.org sk-dummy0dummy0dummy0"})
    assert found(service, "deploy")[0] != best and found(service, "deploy", f"preset={preset}")[0] == best
    assert ask(service, "card", f"preset={preset}").hits[0].text == f"Card: {masked}"


def test_a_questions_preset_adds_masks_and_lifts_none(vault):
    service = vault(
        {"a.md": "Call 555-0132 on CUST-12."}, "[presets.p]\nmask_patterns = ['CUST-\\d+']", preset="support"
    )
    assert ask(service, "call", "preset=default").hits[0].text == "Call [phone] on CUST-12."
    assert ask(service, "call", "preset=P").hits[0].text == "Call [phone] on [masked]."
    assert ask(service, "call", "preset=suport").error == "unknown preset 'suport'; did you mean 'support'?"
