"""A simulated user whose answers sit in one folder, in words of their own, among many notes that only look right."""

import random
import statistics

from remefs.experience.cases import BUDGETS, recall
from tests.support import put

JARGON = {
    "outage": "wobble",
    "invoice": "blueslip",
    "renewal": "rollover",
    "complaint": "grumble",
    "discount": "sweetener",
    "delivery": "drop",
    "audit": "comb",
    "migration": "hop",
    "refund": "clawback",
    "training": "bootcamp",
}
CUSTOMERS = [
    start + end
    for start in ("Bel", "Cor", "Dan", "Fen", "Gal", "Hol")
    for end in ("mark", "vik", "sted", "by", "ton", "ra")
]
PEOPLE = "Ana Ben Chen Dara Emil Farah Goran Hana".split()
ASKED = (
    "Who handled the {} for {}?",
    "What happened with the {} at {}?",
    "status of the {} for {}",
    "Tell me about the {} of {}",
)
CHATTER = (
    "{person} wondered aloud about the {topic} for {customer}, but nobody knew.",
    "Agenda item: the {topic} at {customer}. Postponed to next week.",
    "Someone should look into the {topic} for {customer}, said {person}.",
    "The old template for a {topic} was once used with {customer}.",
    "{person} mentioned {customer} and the {topic} over lunch.",
)


class User:
    def __init__(self, root, seed):
        self.chance = chance = random.Random(seed)
        self.answers, chatter = {}, []
        for customer in CUSTOMERS:
            lines = []
            for topic, word in chance.sample(sorted(JARGON.items()), len(JARGON)):
                lines.append(
                    f"- {word.title()} closed by {chance.choice(PEOPLE)} under ticket {chance.randrange(10**5, 10**6)}."
                )
                self.answers[topic, customer] = f"desk/{customer}.md", len(lines), lines[-1]
                for form in chance.choices(CHATTER, k=chance.randint(0, 8)):
                    chatter.append(form.format(person=chance.choice(PEOPLE), topic=topic, customer=customer))
            put(root, f"desk/{customer}.md", "\n".join(lines) + "\n")
        chance.shuffle(chatter)
        for n in range(0, len(chatter), 8):
            put(root, f"meetings/{n}.md", "\n\n".join(chatter[n : n + 8]) + "\n")
        subjects = chance.sample(sorted(self.answers), len(self.answers))
        self._to_ask, self._never_asked = subjects[:200], subjects[200:]

    def use(self, harness, *, noise=False):
        """200 searches. The user marks the answer, if they find it, and sometimes a wrong first hit."""
        chance = self.chance
        for subject in self._to_ask:
            hits = harness.call("search", query=chance.choice(ASKED).format(*subject))["hits"]
            path, line, text = self.answers[subject]
            if noise:
                for hit, verdict in zip(chance.sample(hits, 2), ("good", chance.choice(("good", "bad"))), strict=True):
                    _mark(harness, verdict, hit["path"], hit["start_line"])
                continue
            if any(text in hit["text"] for hit in hits) or chance.random() < 0.5:  # Half the time they look it up.
                _mark(harness, "good", path, line)
            if text not in hits[0]["text"] and chance.random() < 0.3:
                _mark(harness, "bad", hits[0]["path"], hits[0]["start_line"])

    def recalls(self, harness):
        """At 8,000 and 2,000 characters, for what was never asked about."""
        replies = {
            subject: harness.call("search", query=ASKED[n % len(ASKED)].format(*subject))["text"]
            for n, subject in enumerate(self._never_asked)
        }
        return [
            statistics.fmean(recall(reply, self.answers[subject][2:], budget) for subject, reply in replies.items())
            for budget in BUDGETS
        ]


def _mark(harness, verdict, path, line):
    harness.call("feedback", verdict=verdict, path=path, start_line=line, end_line=line)
