"""Targets that read what remefs itself stores, after a disk, an editor or a merge has been at it."""

import hashlib
import json
import zlib

from remefs.capture.receipts import Receipt, parse_receipt
from remefs.dream.decisions import CORRECT, ClaimPlace, Decision
from remefs.dream.proposals import Proposal, parse_proposal
from remefs.dream.units import Unit
from remefs.experience import events, policies
from remefs.journal.erase.order import Cut, EraseOrder
from remefs.journal.erase.spans import ByteSpan
from remefs.layout import is_safe
from remefs.memory.skills.proposal import SkillProposal, parse_skill_proposal
from remefs.notes.claims import Cite
from remefs.search.policy import Policy
from remefs.sync import format as bucket
from tests.fuzz.samples import SKILLS
from tests.fuzz.texts import DAY, as_bytes

_SALT = "0123456789abcdef"
_VERSION = ["a1", "a.md", ["b2"], "c3", 5, 1.7e9, 0o644, None, "write", ["d4", 1.7e9, "laptop", "ana", "vim"]]
_CITES = (Cite("[[session/a.jsonl#L1]]", "ab"),)
_UNIT = Unit("0123456789ab", "I live in Porto.", "fact", ("home",), _CITES, DAY, 60, "home", "", True, True, "", 1)
_PLACE = ClaimPlace("personal", "about", "profile", relations=(("mentions", "Porto", "thing"),))

HEADS = [bucket.encode_head([bucket.Listed("ab12", 10, ("cd34",))]).decode()]
SEGMENTS = [
    json.dumps({"versions": [_VERSION], "pieces": [["c3", None, "", 5, 3]], "receipts": [["a.md", "a1", "e"]]}),
    json.dumps({"versions": [], "pieces": [], "receipts": [], "erasures": ["ab"]}),
]
ERASURES = [
    EraseOrder(_SALT, {"ab": Cut((ByteSpan(0, 4, b"x"),)), "cd": Cut(None, (), "erased/0123456789ab")}).encode()
]
PROPOSALS = [
    Proposal(_UNIT, Decision(CORRECT, _PLACE, doubt="why"), ("digest/wiki/tea.md", "c4f1a2b3c", "")).text(),
    SkillProposal("tea", SKILLS[0], "", "it won").text(),
]
RECEIPTS = [Receipt("session/a.jsonl", (1, 2), "extractive", ("ab",), (("a.md", "x1", "cd"),), 5, "ef").line().decode()]
EVENTS = [
    events.encode(
        events.Event(kind, 1.7e9, "ana", "tea", (("k", "3"),), (("a.md", 1, 2),), "", "a.md", (7,), ("[[a]]",))
    )
    for kind in (events.GOOD, events.BAD, events.OPENED, events.ACCEPTED)
]
_POLICY = Policy({"digest": 2.0}, {"tea": ["cha"]}, ["digest"])
POLICIES = [json.dumps(json.loads(policies.encode(_POLICY)))]


def heads(text):
    listed = bucket.decode_head(as_bytes(text))
    assert bucket.decode_head(bucket.encode_head(listed)) == listed


def segments(text):
    """The text is the table, packed and named rightly, or the hash would stop every input."""
    packed = zlib.compress(as_bytes(text))
    data = b"remefs segment 1\n" + len(packed).to_bytes(4) + packed + b"abc"
    segment = bucket.decode_segment(hashlib.sha256(data).hexdigest()[:32], data)
    assert bucket.decode_segment(*bucket.encode_segment(segment)) == segment


def erasures(text):
    try:
        erasure = EraseOrder.decode(_SALT, as_bytes(text))
    except ValueError:
        return
    assert EraseOrder.decode(_SALT, erasure.encode()) == erasure
    assert all(is_safe(cut.path("tea.md")) for cut in erasure.cuts.values())


def receipts(text):
    if receipt := parse_receipt(as_bytes(text)):
        assert parse_receipt(receipt.line()) == receipt


def proposals(text):
    for parse in (parse_proposal, parse_skill_proposal):
        if proposal := parse(text):
            assert parse(proposal.text().encode().decode()) == proposal


def log(text):
    found = list(events.decode(text.split("\n")))
    assert len(list(events.decode(map(events.encode, found)))) <= len(found)


def policy(text):
    read = policies.parse(text, "policy.json")
    assert policies.parse(policies.encode(read), "policy.json") == read
