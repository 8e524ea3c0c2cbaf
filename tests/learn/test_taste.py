"""A simulated owner deletes, forgets, rejects and restores, and `remefs learn` follows."""

import contextlib
import shutil
from pathlib import Path

import pytest
import yaml

from remefs.experience.reactions import Reactions
from remefs.nlp.likeness import Example
from remefs.notes.claims import ACTIVE, SUPERSEDED
from tests.chat import ChatServer
from tests.dream.dreaming import capture_and_dream, claims, judging, say, sensible
from tests.support import put, remefs

pytestmark = pytest.mark.slow
SAID = yaml.safe_load(Path(__file__).with_name("owner.yaml").read_text())


class Owner:
    def __init__(self, vault):
        self.vault, self.root, self.chats = vault, vault.home.root, {}

    def says(self, day, sentences):
        """Each in a chat of its own. Returns the claims that come of them."""
        for sentence in sentences:
            self.chats[sentence] = name = f"chat{len(self.chats)}"
            say(self.root, name, day, sentence)
        self.vault.vault.watcher.drain()
        capture_and_dream(self.vault)
        return self.claims_of(sentences)

    def claims_of(self, sentences):
        links = tuple(f"[[session/{self.chats[sentence]}.jsonl" for sentence in sentences)
        return [c for c in claims(self.root).values() if any(cite.link.startswith(links) for cite in c.evidence)]

    def edits(self, chosen, change):
        ids = tuple(f"^{claim.id}" for claim in chosen)
        for note in self.root.glob("digest/**/*.md"):
            lines = note.read_text().splitlines(keepends=True)
            note.write_text("".join(change(line) if line.rstrip().endswith(ids) else line for line in lines))
        self.vault.vault.watcher.drain()
        self.vault.archive.catch_up()

    def deletes(self, chosen):
        self.edits(chosen, lambda line: "")

    def restores(self, chosen):
        self.edits(chosen, lambda line: line.replace("~~", ""))

    def refusals(self, known=()):
        found = Reactions(self.vault.archive, self.vault.memory.taste.is_essential).examples(known)
        return {example.texts for example in found if example.refused}


@pytest.fixture
def owners(services):
    def make(name="vault", **options):
        return Owner(
            services(name, **{"embeddings": "on", "capture": "manual", "dream": "off", "fold": "off"} | options)
        )

    return make


@pytest.fixture
def model(own_environment, monkeypatch):
    with contextlib.closing(ChatServer()) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def command(root, *words):
    return remefs(*words, "--vault", root, timeout=300).stdout


def taught(owner, count):
    """Deletes that many claims about viewing. Returns what is left to say on the subject."""
    kind, said = SAID["viewing"], 0
    owner.says("2024-03-01", SAID["rest"][:42])
    # To delete a claim that is in doubt teaches nothing, so such a one does not count.
    while missing := count - sum(not claim.challenger for claim in owner.claims_of(kind[:said])):
        owner.says("2024-03-02", kind[said : said + missing])
        said += missing
    owner.deletes(owner.claims_of(kind[:said]))
    return kind[said:]


@pytest.mark.timeout(400)
def test_an_owner_who_deletes_twenty_claims_of_a_kind_gets_far_fewer_of_them_and_as_many_of_the_rest(owners):
    counts, kind = [], taught(first := owners("dry-run"), 20)
    first.vault.close()
    chats, twin = dict(first.chats), shutil.copytree(first.root, first.root.with_name("learn"))
    for root, words in ((first.root, ["learn", "--dry-run"]), (twin, ["learn"])):
        assert "Claims: 20 were deleted" in command(root, *words)
        owner = owners(root.name)
        owner.chats |= chats
        counts.append([len(owner.says("2024-04-01", later)) for later in (kind, SAID["rest"][42:])])
    (of_the_kind, of_the_rest), (fewer, as_many) = counts
    print(counts)
    assert of_the_kind >= 15 and of_the_rest >= 15
    assert fewer <= 0.2 * of_the_kind and as_many >= of_the_rest - 1

    # What is said of health, identity and rules is kept, however like the rest of its kind it is.
    made = owner.says("2024-04-02", SAID["essential"])
    assert any(owner.vault.memory.taste.refuses(claim.text) for claim in made)
    assert all(owner.claims_of([sentence]) for sentence in SAID["essential"])

    owner.vault.close()
    assert "learned from 20 refusals" in command(owner.root, "status")
    command(owner.root, "dream", "--redo")
    assert len(owner.claims_of(kind)) <= 0.2 * of_the_kind
    command(owner.root, "learn", "--reset")
    command(owner.root, "dream", "--redo")
    assert len(owner.claims_of(kind)) >= 0.9 * of_the_kind


def test_it_learns_from_claims_that_are_forgotten_in_chinese(owners):
    kind, rest, owner = SAID["games"], SAID["others"], owners()
    owner.says("2024-03-01", rest[:18])
    for claim in owner.says("2024-03-02", kind[:14]):
        owner.vault.call("forget", claim=claim.id)
    assert "follows your taste" in owner.vault.call("learn_taste")
    assert len(owner.says("2024-04-01", kind[14:])) <= 2
    assert len(owner.says("2024-04-01", rest[18:])) >= 5
    on_cards = "".join(card.read_text() for card in owner.root.glob("daily/2024-04-01/*.md"))
    assert sum(sentence[1:-1] in on_cards for sentence in kind[14:]) >= 8


def test_deletions_with_nothing_in_common_teach_nothing(owners):
    owner = owners()
    owner.deletes(owner.says("2024-03-01", SAID["rest"])[::3])
    assert "not clearly better" in owner.vault.call("learn_taste")
    assert not (owner.root / ".remefs/local/taste.json").exists()


def test_a_change_like_those_that_were_taken_back_only_casts_doubt(owners, model):
    sports = ["tennis", "squash", "rugby", "hockey", "golf", "netball", "cricket", "darts", "polo", "chess", "snooker"]
    services = ["mail", "billing", "search", "login", "chat", "photo", "backup", "queue", "wiki", "map", "print"]
    names = ["Ana", "Bram", "Cleo", "Dev", "Edda", "Femi", "Gus"]
    plays = [(f"{who} plays {sports[n]}.", f"{who} plays {sports[n + 4]}.") for n, who in enumerate(names)]
    ports = [[f"The {name} service is on port {base + n}." for base in (5000, 6000)] for n, name in enumerate(services)]
    replaces = {new: old for old, new in plays + ports}

    @judging
    def eager(text, earlier):
        target = next((n for n, old in earlier.items() if old == replaces.get(text)), None)
        return {} if target is None else {"action": "correct", "target": target}

    def tell(pairs):
        for day, sentences in zip(("2024-03-01", "2024-04-01"), zip(*pairs, strict=True), strict=True):
            owner.says(day, sentences)
        return [claims(owner.root)[old] for old, _ in pairs]

    model.script, owner = eager, owners()
    ended = tell(plays[:-1] + ports[:-1])
    assert {claim.status for claim in ended} == {SUPERSEDED}
    owner.restores(ended[:6])
    assert "Replacements: 6 were undone" in owner.vault.call("learn_taste")
    sport, port = tell([plays[-1], ports[-1]])
    assert (sport.status, sport.challenger) == (ACTIVE, claims(owner.root)[plays[-1][1]].id)
    assert port.status == SUPERSEDED


def test_an_undone_dream_refuses_its_supersession_and_none_of_its_claims(owners, model):
    model.script, owner = sensible, owners(embeddings="off")
    owner.says("2024-03-01", ["I live in Porto"])
    owner.says("2024-04-01", ["I have moved to Graz", "The heron nests by the mill."])
    assert owner.refusals() == set()
    owner.vault.call("revert", names=[], since=None, dry_run=False)
    assert owner.refusals() == {("The user lives in Porto.", "The user has moved to Graz.")}


def test_a_rejected_proposal_is_a_refusal_and_an_accepted_one_is_not(owners, model):
    model.script, owner = sensible, owners(embeddings="off", review="all")

    def decide(words, *, accept):
        (name,) = [proposal.name for proposal in owner.vault.dream_runner.proposals([]) if words in proposal.text]
        owner.vault.call("decide", name=name, accept=accept)

    owner.says("2024-03-01", ["I live in Porto", "The heron nests by the mill."])
    decide("Porto", accept=True)
    decide("heron", accept=False)
    owner.says("2024-04-01", ["I have moved to Graz"])
    decide("Graz", accept=False)
    pair = "The user lives in Porto.", "The user has moved to Graz."
    assert owner.refusals() == {("The heron nests by the mill.",), pair}
    assert "switched off" in owner.vault.call("learn_taste")


def test_tidying_is_no_refusal(owners):
    owner = owners(embeddings="off")
    lines = ["[ ] Post the parcel", "Herons nest by the mill", "Otters swim under the bridge", "Badgers dig at dusk"]
    lines += ["Moles ruin the lawn", "The user is allergic to wasps"]
    put(owner.root, "daily/2024-03-01.md", "".join(f"- {line}\n" for line in lines))
    owner.says("2024-03-01", [])
    task, moved, reworded, regretted, deleted, allergy = (claims(owner.root)[x.removeprefix("[ ] ")] for x in lines)
    owner.edits([moved], lambda line: put(owner.root, "digest/wiki/birds.md", line) and "")
    owner.edits([reworded], lambda _: "- Otters swim under the old bridge\n")
    owner.deletes([task, deleted, allergy])
    owner.deletes([regretted])
    assert owner.refusals() == {(deleted.text,), (regretted.text,)}
    owner.vault.call("revert", names=[], since=None, dry_run=False)
    assert owner.refusals() == {(deleted.text,)}


def test_a_refusal_outlives_history_until_its_claim_is_back(owners):
    owner, known = owners(embeddings="off"), [Example(("Moles ruin the lawn",), True)]
    assert owner.refusals(known) == {known[0].texts}
    put(owner.root, "digest/wiki/garden.md", "- Moles ruin the lawn\n")
    assert owner.refusals(known) == set()


def test_an_erase_leaves_no_words_in_what_was_learned_or_is_learned_next(owners):
    owner = owners(embeddings="off")
    put(owner.root, "daily/2024-03-01.md", "- Moles ruin the lawn\n- Otters swim under the bridge\n")
    owner.says("2024-03-01", [])
    owner.deletes(claims(owner.root).values())
    store = owner.vault.memory.taste_store
    for phrase in ("Otters swim", "nowhere else"):
        store.adopt([Example((f"{phrase} by night",), True)])
        owner.vault.erase(None, phrase)
        assert not store.examples and not (owner.root / ".remefs/local/taste.json").exists()
    assert owner.refusals() == {("Moles ruin the lawn",)}


@pytest.mark.parametrize("text", ["{", '{"format": 2}', '{"format": 1, "examples": [[[], true]]}', "[]"])
def test_a_damaged_file_is_reported_and_the_dream_goes_on(owners, tmp_path, text):
    put(tmp_path, "vault/.remefs/local/taste.json", text)
    owner = owners(embeddings="off")
    assert "the dream uses its defaults" in owner.vault.status().warnings[0]
    assert owner.says("2024-03-01", ["I prefer oolong tea without sugar."])
