"""No claim is there twice, and none that a person corrected or deleted comes back."""

import shutil

import pytest

from remefs.notes.claims import claims_in
from remefs.sync.replica import SyncOptions
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims, say, snapshot
from tests.support import put

pytestmark = pytest.mark.slow

TEA, JAZZ, HOME = "The user prefers green tea.", "The user prefers jazz at work.", "The user lives in Porto."
LIKES = "digest/personal/preferences.md"


def every_claim(root):
    return [claim for file in root.glob("digest/**/*.md") for _, claim in claims_in(file.read_text().split("\n"))]


def texts(root):
    return sorted(claim.text for claim in every_claim(root))


def talk(root):
    say(root, "a", "2026-03-01", "I prefer green tea.", "I prefer jazz at work.", "I live in Porto.")


def edit(root, path, change):
    put(root, path, "".join(map(change, (root / path).read_text().splitlines(keepends=True))))


@pytest.fixture
def apart(services, tmp_path):
    """Two copies dream on their own, and then share a remote. Gives the first, and the second's folder."""

    def meet(prepare):
        for name in "ab":
            service = services(name, capture="manual", dream="off")
            prepare(name, tmp_path / name, service)
            service.close()
        (tmp_path / "bucket").mkdir()
        pair = [services(name, capture="manual", dream="off", remote=str(tmp_path / "bucket")) for name in "ab"]
        for service in pair * 2:
            service.sync(SyncOptions(thorough=True))
        return pair[0], tmp_path / "a"

    return meet


@pytest.mark.parametrize("second_day", ["2026-03-01", "2026-03-08"])
@pytest.mark.slow
def test_copies_that_dreamt_apart_hold_each_claim_once_after_the_next_dream(apart, second_day):
    def prepare(name, root, service):
        say(root, name, second_day if name == "b" else "2026-03-01", "I prefer green tea" + ".!"[name == "b"])
        capture_and_dream(service)

    service, root = apart(prepare)
    assert len(texts(root)) == 2
    assert "merged 1" in capture_and_dream(service).report
    (claim,) = every_claim(root)
    assert {cite.target.target for cite in claim.evidence} == {"session/a.jsonl", "session/b.jsonl"}
    assert claim.owner == "dream" and str(claim.since) == "2026-03-01" and str(claim.seen) == second_day
    assert "Nothing new" in capture_and_dream(service).report


def test_a_conflict_copy_that_holds_only_twins_goes(apart):
    def prepare(name, root, service):
        put(root, "daily/2026-03-01.md", f"- The user prefers green tea. #preference #from-{name}\n")
        capture_and_dream(service)

    service, root = apart(prepare)
    assert list(root.glob("digest/personal/*.conflict-*"))
    capture_and_dream(service)
    assert [file.name for file in root.glob("digest/personal/*")] == ["preferences.md"] and texts(root) == [TEA]


def test_what_one_copy_ended_or_corrected_by_hand_stays_so_when_they_meet(apart):
    def prepare(name, root, service):
        talk(root)
        capture_and_dream(service)
        if name == "b":
            say(root, "b", "2026-04-01", "I have moved to Graz.")
            capture_and_dream(service)
            service.dream_runner.decide(service.dream_runner.review.names()[0], SOMEONE, accept=True)
            edit(root, LIKES, lambda line: line.replace("green tea", "oolong"))

    service, root = apart(prepare)
    capture_and_dream(service)
    assert texts(root) == sorted(["The user prefers oolong.", JAZZ, HOME, "The user has moved to Graz."])
    assert claims(root)[HOME].successor == claims(root)["The user has moved to Graz."].id


def test_a_return_to_an_earlier_home_and_a_pasted_claim_are_no_twins(opened, root):
    talk(root)
    service = opened()
    capture_and_dream(service)
    for day, town in (("2026-04-01", "Graz"), ("2026-05-01", "Porto")):
        say(root, town, day, f"I live in {town}.")
        capture_and_dream(service)
        service.dream_runner.decide(service.dream_runner.review.names()[0], SOMEONE, accept=True)
    capture_and_dream(service)
    edit(root, LIKES, lambda line: line + line.replace("green tea", "rye bread") if "green" in line else line)
    before = texts(root)
    capture_and_dream(service)
    assert texts(root) == before and before.count(HOME) == 2 and TEA in before


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda line: line.replace("green tea", "oolong"), ["The user prefers oolong."]),
        (lambda line: "- Only coffee, ever.\n", ["Only coffee, ever."]),
        (lambda line: "", []),
    ],
    ids=["corrected", "rewritten", "deleted"],
)
def test_an_undo_and_another_dream_leave_what_a_person_did(opened, root, change, left):
    talk(root)
    report = capture_and_dream(service := opened()).report
    header = (root / LIKES).read_text().partition("\n---\n")[0]
    edit(root, LIKES, lambda line: change(line) if "green tea" in line else line)
    service.call("revert", by=SOMEONE, names=[report.split("remefs undo ")[1][:10], ""], since=None, dry_run=False)
    assert texts(root) == left
    capture_and_dream(service)
    assert sorted(c.text for c in every_claim(root) if c.status == "active") == sorted([*left, JAZZ, HOME])
    assert (root / LIKES).read_text().startswith(f"{header}\n---\n")


@pytest.mark.parametrize("harm", ["removed", "emptied", "garbled"])
@pytest.mark.slow
def test_what_was_deleted_or_rejected_stays_away_when_the_dreams_state_is_lost(opened, root, harm):
    talk(root)
    say(root, "b", "2026-04-01", "I have moved to Graz.")
    capture_and_dream(service := opened())
    service.dream_runner.decide(service.dream_runner.review.names()[0], SOMEONE, accept=False)
    (root / LIKES).unlink()
    service.close()
    if harm == "removed":
        shutil.rmtree(root / ".remefs/dream")
    else:
        (root / ".remefs/dream/seen.txt").write_bytes(b"" if harm == "emptied" else b"\x00\xff garbage")
    say(root, "c", "2026-02-01", "I prefer aisle seats.")
    capture_and_dream(service := opened())
    assert texts(root) == [HOME, "The user prefers aisle seats."] and not service.dream_runner.waiting()
    before = snapshot(root)
    assert "Nothing new" in capture_and_dream(service).report and snapshot(root) == before


def test_with_the_history_lost_too_a_person_is_asked_and_nothing_is_made_twice(opened, root):
    talk(root)
    capture_and_dream(service := opened())
    edit(root, LIKES, lambda line: "" if "jazz" in line else line.replace("green tea", "oolong"))
    service.close()
    for folder in (".remefs/dream", ".remefs/local", "metadata"):
        shutil.rmtree(root / folder)
    capture_and_dream(service := opened())
    assert texts(root) == [HOME, "The user prefers oolong."]
    assert [pending.text for pending in service.dream_runner.proposals([])] == [JAZZ]


@pytest.mark.slow
def test_among_many_look_alikes_no_claim_is_made_again_after_all_state_is_lost(opened, root):
    lines = [
        f"- The crate of {' '.join(['red'] * (n % 7 + 1))} wine {n // 7} {n % 3} is in bay {n % 5}.\n"
        for n in range(300)
    ]
    put(root, "daily/2026-03-01.md", "".join(lines))
    capture_and_dream(service := opened())
    before, waiting = texts(root), service.dream_runner.waiting()
    service.close()
    for folder in (".remefs/dream", ".remefs/local", "metadata"):
        shutil.rmtree(root / folder)
    capture_and_dream(service := opened())
    assert texts(root) == before and service.dream_runner.waiting() <= waiting
