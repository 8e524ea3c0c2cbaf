import pytest

from remefs import Memory
from remefs.layout import is_kept
from tests.spaces.repositories import repository, space_of, transcript
from tests.support import put, remefs

pytestmark = pytest.mark.slow
SHARED, OWN = "Always run the linter before a commit.", "In every repo, sign the commits."
SAID = {
    "shop": ["Always indent with tabs.", SHARED, "I like the zephyr theme.", "I am allergic to sesame."],
    "blog": [f"We decided to use Postgres for comments. {OWN}", SHARED],
}


def opened(vault):
    return Memory.open(vault, embeddings="off", capture="manual", dream="off")


def files(vault):
    paths = (path.relative_to(vault).as_posix() for path in vault.rglob("*") if path.is_file())
    return {path: (vault / path).read_bytes() for path in paths if is_kept(path)}


def sort(vault, *words):
    return remefs("spaces", "sort", "--vault", vault, *words).stdout


@pytest.fixture
def vault(tmp_path):
    vault = tmp_path / "vault"
    put(vault, ".remefs/config.toml", 'embeddings = "off"\ncapture = "manual"\ndream = "off"\n')
    put(vault, "digest/personal/mine.md", "- I prefer green tea.\n")
    for name, said in SAID.items():
        put(vault, f"session/claude_code/{name}.jsonl", transcript(repository(tmp_path / name), *said))
    with opened(vault) as memory:
        memory.compact_memory()
        for words in ("zephyr theme", "allergic to sesame"):
            memory.forget(words)
    return vault


def test_each_project_gets_its_own_and_what_was_forgotten_stays_so(tmp_path, vault):
    sort(vault)
    with opened(vault) as root:
        shop, blog = (root.space(space_of(tmp_path / name).name) for name in SAID)
        for _ in range(2):
            own, ours, theirs = root.context("indent Postgres"), *(m.context("indent Postgres") for m in (shop, blog))
            assert "tabs" in ours and "tabs" not in own + theirs
            assert "Postgres for" in theirs and "Postgres for" not in own + ours
            assert all(text.count(OWN) == 1 and "green tea" in text for text in (own, ours))
            assert "linter" not in own
            assert "zephyr" not in own + ours + theirs and "sesame" not in own + ours + theirs
            for memory in (shop, blog, root):
                memory.compact_memory()
        assert "linter" in shop.context() and "linter" in blog.context()
    at_the_root = b"".join(data for path, data in files(vault).items() if path.startswith(("d", "session")))
    assert b"tabs" not in at_the_root and b"Postgres" not in at_the_root
    assert "Nothing to sort" in sort(vault)


def test_a_dry_run_changes_nothing_and_one_undo_restores_every_byte(tmp_path, vault):
    before = files(vault)
    assert space_of(tmp_path / "shop").name in sort(vault, "--dry-run")
    assert files(vault) == before
    sort(vault)
    assert files(vault) != before
    remefs("undo", "--vault", vault)
    assert files(vault) == before
