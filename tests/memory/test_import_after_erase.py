import pytest

from tests.support import put, remefs
from tests.transcripts.chats import claude, jsonl

HERON, WALRUS, OTTER = (jsonl(claude("user", f"I saw the {word}", word)) for word in ("heron", "walrus", "otter"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return lambda *words: remefs(*words, "--vault", tmp_path / "vault", "-o", "embeddings=off,capture=manual").stdout


def copies(tmp_path):
    return {file.name: file.read_text() for file in tmp_path.glob("vault/*/imported/**/*") if file.is_file()}


@pytest.mark.parametrize("has_key", [True, False])
@pytest.mark.slow
def test_erased_lines_stay_away_and_new_ones_arrive(run, tmp_path, has_key):
    put(tmp_path, "src/a.jsonl", HERON + WALRUS)
    run("import", tmp_path / "src")
    run("erase", "--text", "heron", "--yes")
    if not has_key:
        (tmp_path / "state/remefs/hooks.key").unlink()
    assert run("import", tmp_path / "src") == "Imported 0 files; 1 was there already.\n"
    put(tmp_path, "src/a.jsonl", HERON + WALRUS + OTTER)
    run("import", tmp_path / "src")
    assert copies(tmp_path) == {"a.jsonl": "\n" + WALRUS + OTTER}


@pytest.mark.slow
def test_what_was_erased_or_renamed_stays_away_and_what_was_deleted_returns(run, tmp_path):
    for name, text in {"a.jsonl": WALRUS, "heron.jsonl": HERON + OTTER, "b.jsonl": OTTER}.items():
        put(tmp_path, f"src/{name}", text)
    put(tmp_path, "src/birds.txt", "A heron came.\nA gull left.\n")
    run("import", tmp_path / "src")
    run("erase", "session/imported/a.jsonl", "--yes")
    run("erase", "--text", "heron", "--yes")
    before = copies(tmp_path)
    (tmp_path / "vault/session/imported/b.jsonl").unlink()
    assert run("import", tmp_path / "src") == "Imported 1 file; 1 was there already; 2 stayed erased.\n"
    assert copies(tmp_path) == before and "heron" not in str(before)
    put(tmp_path, "other/a.jsonl", OTTER)
    run("import", tmp_path / "other")
    assert copies(tmp_path) == before | {"a-2.jsonl": OTTER}
