import json

import pytest

from remefs import Memory
from remefs.learn.sandbox import open_sandbox
from remefs.memory.skills.bank import FOLDER, Bank, shipped
from remefs.rpc.connection import Connection
from remefs.spaces import ROOT, Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import this_process
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.subvault import Sight, SubFolder
from tests.support import put, remefs

pytestmark = pytest.mark.slow
ANA = Space.named("ana")


@pytest.fixture
def vault(tmp_path):
    with Memory.open(tmp_path / "vault", embeddings="off", capture="manual", dream="off") as owner:
        for memory, town in ((owner, "Leeds"), (owner.space("ana"), "Porto"), (owner.space("ben"), "Graz")):
            memory.write_memory([{"role": "user", "content": f"I live in {town}."}], session="a")
        owner.compact_memory()
        yield tmp_path / "vault"


def text_of(folder):
    return "".join(file.read_text() for kind in ("*.md", "*.jsonl") for file in sorted(folder.rglob(kind)))


@pytest.mark.parametrize(("space", "town"), [(ROOT, "Leeds"), (ANA, "Porto")])
def test_a_scratch_copy_holds_one_space(vault, space, town):
    caller = Caller(this_process("test"), Access(space=space))
    owner = Connection(Home(vault), {}, brief=True, caller=caller)
    try:
        with open_sandbox(vault, {"embeddings": "off"}, owner=owner) as sandbox:
            copied = text_of(sandbox.app.home.root)
    finally:
        owner.close()
    assert [each for each in ("Leeds", "Porto", "Graz") if each in copied] == [town]


def test_a_space_has_the_roots_skills_until_it_has_its_own(vault):
    text = next(iter(shipped().values()))
    for path, ending in ((f"{FOLDER}/a", "Root."), (f"{FOLDER}/b", "Root."), (ANA.outer(f"{FOLDER}/b"), "Own.")):
        put(vault, f"{path}.md", text + ending)
    whole = Folder(vault)
    skills = Bank(SubFolder(whole, Sight(ANA))).skills
    assert "Root." in skills["a"].file() and "Own." in skills["b"].file()
    assert "Root." in Bank(whole).skills["b"].file()
    whole.close()


def test_a_redo_in_a_space_changes_no_other(vault):
    others = text_of(vault / "spaces/ben") + text_of(vault / "digest")
    said = remefs("dream", "--redo", "--space", "ana", "--vault", vault, "-o", "embeddings=off").stdout
    assert "Leeds" not in said and "Graz" not in said
    assert "Porto" in text_of(vault / "spaces/ana/digest") and "Porto" not in text_of(vault / "daily")
    assert others == text_of(vault / "spaces/ben") + text_of(vault / "digest")


def test_a_space_learns_from_its_own_log(vault):
    with Memory.open(vault, space="ana") as ana:
        ana.feedback(ana.query_memory("Porto").hits[0], good=True)
    options = "--vault", vault, "-o", "embeddings=off"
    assert json.loads(remefs("eval", "--json", "--space", "ana", *options).stdout)["all"]["@8000"] == 1
    assert "Of 1 cases" in remefs("learn", "--space", "ana", *options).stdout
    assert "no cases" in remefs("learn", "--space", "ben", *options, check=False).stderr
