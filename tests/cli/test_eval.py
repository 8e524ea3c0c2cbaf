import json

import pytest

from remefs.errors import RemefsError
from remefs.experience.cases import Case, read_cases, recall
from tests.search.asking import fill
from tests.support import put, remefs

NOTES = {
    "daily/a.md": "The café opens at nine.",
    "digest/b.md": "发票在周五寄出。",
    ".remefs/config.toml": "[presets.lasting]\nfolders = ['digest']",
}
ROWS = [
    {"question": "when does the café open?", "evidence": ["Café opens, at nine", "shuts at six"], "kind": "hours"},
    {"question": "发票何时寄出", "evidence": "周五寄出"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def scores(done):
    return {kind: (row["questions"], row["@8000"], row["@2000"]) for kind, row in json.loads(done.stdout).items()}


def test_a_set_with_its_own_vault_is_scored_and_left_as_it_was(tmp_path):
    fill(tmp_path / "vault", NOTES)
    put(tmp_path, "questions.jsonl", LINES)
    before = sorted(tmp_path.rglob("*"))
    done = remefs("eval", tmp_path, "-o", "embeddings=off", "--json")
    assert scores(done) == {"all": (2, 0.75, 0.75), "hours": (1, 0.5, 0.5)}
    assert sorted(tmp_path.rglob("*")) == before


def test_a_vault_scores_the_same_mounted_and_not(mounts, tmp_path):
    mount, file = mounts(), put(tmp_path, "mine.jsonl", LINES)
    fill(mount.source, NOTES)
    words = ("eval", file, "--preset", "lasting", "--json")
    unmounted = scores(remefs(*words, "--vault", mount.source, "-o", "embeddings=off"))
    assert unmounted == scores(mount.mount().run(*words)) == {"all": (2, 0.5, 0.5), "hours": (1, 0, 0)}
    assert mount.run("eval", file).stdout.splitlines()[1].split()[:4] == ["all", "2", "0.750", "0.750"]
    for wrong, told in (
        (("--preset", "lastng"), "did you mean 'lasting'"),
        (("-o", "preset=deep"), "no effect on a mounted vault"),
        ((tmp_path / "missing.jsonl",), "missing.jsonl"),
    ):
        done = mount.run("eval", file, *wrong, check=False)
        assert done.returncode and told in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        json.dumps(ROWS, indent=2),
        "".join(json.dumps(r, indent=2) for r in ROWS),
    ],
    ids=["lines", "crlf", "array", "indented"],
)
def test_questions_are_read_however_they_were_saved(tmp_path, text, encoding):
    cases = read_cases(put(tmp_path, "q.jsonl", text.encode(encoding)))
    assert cases[1:] == [Case("发票何时寄出", ("周五寄出",), "")] and cases[0].kind == "hours"


@pytest.mark.parametrize(
    "line", ["{", "7", '{"question": "a"}', '{"question": "a", "evidence": []}', '{"question": "a", "evidence": ["?"]}']
)
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(RemefsError, match="q.jsonl, line 3: expected"):
        read_cases(put(tmp_path, "q.jsonl", LINES + line))


def test_evidence_counts_only_if_it_is_whole_within_the_budget():
    case = Case("?", ("one two", "cafe\u0301"), "")
    assert [recall("One, two: café", case.evidence, budget) for budget in (7, 8, 14)] == [0, 0.5, 1]
