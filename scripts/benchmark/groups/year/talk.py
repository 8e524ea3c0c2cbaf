"""What one developer and a coding agent say to each other. The same seed gives the same year."""

import random
from dataclasses import dataclass
from typing import NamedTuple

PROJECTS = ("heron", "ledgerly", "tidepool", "mosaic", "quarry")
_AREAS = """billing search export login upload invoice calendar audit inventory checkout profile report webhook
shipping catalog payroll booking chat map refund coupon archive preview import survey ticket pricing backup""".split()
_ROLES = "service worker gateway scheduler parser dashboard".split()
_PEOPLE = "Priya Tomas Ines Kwame Mei Jonas Amara Luis Noor Henrik".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday".split()
_VERBS = "load parse merge render validate flush resolve encode fetch sort split retry".split()
_THINGS = "rows headers tokens batches totals cursors labels sessions offsets drafts quotas locales".split()
_FAULTS = (
    "drops the last page",
    "hangs on an empty file",
    "rounds half a cent the wrong way",
    "leaks a connection",
    "ignores the time zone",
    "sends the same mail twice",
    "crashes on a name with an accent",
    "returns stale results",
    "runs out of memory on big accounts",
    "loses the order of its input",
)
_CAUSES = (
    "an index that was off by one",
    "a cache key that lacked the account",
    "a lock that was taken twice",
    "a missing await",
    "a default argument that was shared between calls",
    "a comparison of a naive date with an aware one",
    "a transaction that was never committed",
    "a generator that was read twice",
)
_TOOLS = (
    ("pytest fixtures", "setup methods"),
    ("small commits", "one large commit"),
    ("dataclasses", "dictionaries"),
    ("early returns", "nested conditions"),
    ("plain SQL", "the query builder"),
    ("rebasing", "merge commits"),
    ("structured logs", "print statements"),
    ("feature flags", "long branches"),
)
_RULES = ("run the linter", "update the changelog", "add a regression test", "check the migrations", "ask me")
_CHORES = ("document", "load-test", "add alerts for", "review the permissions of", "upgrade the dependencies of")
_ABOUT_ME = (
    "I prefer short answers with the code first.",
    "I'm allergic to peanuts.",
    "I live in Leeds.",
    "I don't like emoji in commit messages.",
    "I use Neovim as my editor.",
    "In all my projects, never push to main without asking me.",
)


class _Property(NamedTuple):
    values: list[str]
    stated: tuple[str, ...]
    changed: tuple[str, ...]
    question: str


_PROPERTIES = (
    _Property(
        "Postgres SQLite MySQL Redis DynamoDB MongoDB".split(),
        ("We decided to use {new} for the {part}.", "The {part} stores its data in {new}."),
        ("We switched the {part} from {old} to {new}.", "The {part} now stores its data in {new}."),
        "Which database does the {part} use?",
    ),
    _Property(
        [f"{n} seconds" for n in (12, 25, 40, 45, 75, 90)],
        ("The timeout of the {part} is {new}.", "We agreed on a timeout of {new} for the {part}."),
        ("The timeout of the {part} is now {new}.", "We changed the timeout of the {part} from {old} to {new}."),
        "What is the timeout of the {part}?",
    ),
    _Property(
        _PEOPLE,
        ("{new} owns the {part}.", "The owner of the {part} is {new}."),
        ("{new} now owns the {part}, not {old}.", "The owner of the {part} is now {new}."),
        "Who owns the {part}?",
    ),
    _Property(
        _DAYS,
        ("We deploy the {part} every {new}.", "We decided to deploy the {part} every {new}."),
        ("We now deploy the {part} every {new} instead of {old}.",),
        "When do we deploy the {part}?",
    ),
    _Property(
        [f"port {n}" for n in range(8010, 8100, 7)],
        ("The {part} listens on {new}.",),
        ("The {part} now listens on {new}.", "We moved the {part} from {old} to {new}."),
        "Which port does the {part} listen on?",
    ),
)


class Turn(NamedTuple):
    prompt: str
    command: str
    """What the agent runs before it replies, if anything."""
    output: str
    reply: str


class Question(NamedTuple):
    project: str
    text: str
    part: str
    answer: str
    """Today's."""

    def is_answered_in(self, reply: str) -> bool:
        return any(self.part in line and self.answer in line for line in reply.splitlines())


@dataclass
class Talk:
    """Makes the sessions, and knows what is true after them."""

    rng: random.Random

    def __post_init__(self) -> None:
        every = [f"{area} {role}" for area in _AREAS for role in _ROLES]
        self._parts = {project: self.rng.sample(every, 40) for project in PROJECTS}
        self._facts: dict[str, dict[tuple[str, int], str]] = {project: {} for project in PROJECTS}

    def session(self, project: str) -> list[Turn]:
        """A piece of work on one part, and one thing that is worth remembering."""
        part = self.rng.choice(self._parts[project])
        (remark,) = self.rng.choices((self._fact, self._wish, self._chore, self._myself), (14, 3, 2, 1))
        replies = ("Understood.", "Noted. I will keep to that.", f"Thanks. Nothing in the {part} contradicts that.")
        return [self._work(part), Turn(remark(project, part), "", "", self.rng.choice(replies))]

    def questions(self) -> list[Question]:
        """One on each fact so far."""
        return [
            Question(project, _PROPERTIES[n].question.format(part=part), part, value)
            for project, facts in self._facts.items()
            for (part, n), value in facts.items()
        ]

    def _work(self, part: str) -> Turn:
        pick, folder = self.rng.choice, part.replace(" ", "_")
        function, fault, cause = f"{pick(_VERBS)}_{pick(_THINGS)}", pick(_FAULTS), pick(_CAUSES)
        prompts = (
            f"Can you find out why the {part} {fault}?",
            f"Fix {function} in the {part}, it {fault}.",
            f"{pick(_PEOPLE)} says that the {part} {fault}. Please have a look at {function}.",
        )
        tests = (f"tests/{folder}/test_{pick(_THINGS)}.py::test_{pick(_VERBS)} PASSED" for _ in range(6))
        output = "\n".join([*tests, f"FAILED {folder}/{function}.py:{self.rng.randint(10, 400)}: AssertionError"])
        reply = f"The {part} {fault} because of {cause} in `{function}`. I corrected it, and the tests pass now."
        return Turn(pick(prompts), f"pytest -v tests/{folder}", output, reply)

    def _fact(self, project: str, part: str) -> str:
        kind = _PROPERTIES[n := self.rng.randrange(len(_PROPERTIES))]
        old = self._facts[project].get((part, n))
        new = self._facts[project][part, n] = self.rng.choice([value for value in kind.values if value != old])
        return self.rng.choice(kind.changed if old else kind.stated).format(part=part, old=old, new=new)

    def _wish(self, project: str, part: str) -> str:
        liked, disliked = self.rng.choice(_TOOLS)
        rule = f"Always {self.rng.choice(_RULES)} before you change the {part}."
        return self.rng.choice((f"I prefer {liked} to {disliked} in the {part}.", rule))

    def _chore(self, project: str, part: str) -> str:
        opening = self.rng.choice(("I still need to", "Remind me to", "TODO:"))
        return f"{opening} {self.rng.choice(_CHORES)} the {part}."

    def _myself(self, project: str, part: str) -> str:
        return self.rng.choice(_ABOUT_ME)
