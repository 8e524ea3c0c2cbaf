"""A window on a chat. It depends only on the transcript and the budget, so every process arrives at the same one."""

from collections import Counter
from dataclasses import dataclass, replace

from remefs.context.briefing import Briefer
from remefs.context.fence import EARLIER, TO_DO, fenced
from remefs.context.sizes import fitting, json_size
from remefs.context.steps import StepMessage, WindowStep, size_of
from remefs.context.summary import Summary, ToDos
from remefs.context.turns import alternating, with_note
from remefs.search.reply import BYTES_A_TOKEN, Hit
from remefs.transcripts.chats import Chat, as_text, blocks_of, calls_of, results_of, text_of
from remefs.transcripts.injected import without_injected

_PREFIX, _SYSTEM, _SUMMARY, _TO_DO = 0.75, 0.45, 0.12, 0.06
"""Shares of the budget. The system messages and the summary are within the prefix's."""
_TOO_OLD, _LEFT_OLD = 0.6, 0.3
"""Of the room for steps: how much earlier turns may take once shrunk, and what they are then cut to."""
_MOST_RECALLED = 4000
_ENVELOPE = size_of({"role": "user", "content": ""})


@dataclass(frozen=True, slots=True)
class Window:
    """A conversation, cut down to a budget."""

    parts: tuple[Chat, ...]
    """The system messages, the summary, the turns, what is recalled and the to-dos, each as a message of its own."""
    stable: int
    """So many messages are the prefix, which only grows until the next compaction."""
    turns_end: int
    compactions: int
    folded: int
    """The last line that the summary stands for."""
    path: str
    lines: frozenset[int]
    """Those that are shown whole."""
    asked: str
    spare: int
    summary_at: int | None

    @property
    def messages(self) -> list[Chat]:
        """What follows the turns goes at the end of the last, unless the model spoke last."""
        turns, notes = alternating(self.parts[: self.turns_end]), alternating(self.parts[self.turns_end :])
        if notes and turns and turns[-1]["role"] in ("user", "tool"):
            return [*turns[:-1], with_note(turns[-1], notes[0]["content"])]
        return turns + notes

    @property
    def text(self) -> str:
        return "".join(
            as_text(chat, ours=n == self.summary_at or n >= self.turns_end) for n, chat in enumerate(self.parts)
        )

    def with_recall(self, briefer: Briefer) -> "Window":
        shown, first = self.text, min((line for line in self.lines if line > self.folded), default=0)

        def is_known(hit: Hit) -> bool:
            here = hit.path == self.path and hit.end_line in self.lines and hit.start_line in self.lines
            is_inside = here and (hit.start_line >= first or hit.start_line == hit.end_line)
            return not hit.outdated and (is_inside or hit.text in shown)

        budget = min((self.spare - _ENVELOPE) // BYTES_A_TOKEN, _MOST_RECALLED)
        if not (text := briefer.context(self.asked, budget, is_known=is_known, size=json_size)):
            return self
        recalled = {"role": "user", "content": text}
        return replace(self, parts=(*self.parts[: self.turns_end], recalled, *self.parts[self.turns_end :]))


class Replay:
    """Takes a transcript's messages in order, and compacts in big steps whenever they outgrow the budget."""

    def __init__(self, path: str, budget: int) -> None:
        self._path = path
        self._room = budget * BYTES_A_TOKEN - 2
        self._systems: list[WindowStep] = []
        self._known_systems: set[int] = set()
        self._steps: list[WindowStep] = []
        self._used = 0
        """The most that the steps take, kept so that a message costs the same however many are in the window."""
        self._unanswered = Counter[str]()
        self._summary, self._to_dos = Summary(path), ToDos()
        self._compactions = 0
        self._asked = ""

    def take(self, line: int, chat: Chat) -> None:
        self._to_dos.take(chat)
        self._unanswered.update(call.id for call in calls_of(chat))
        if chat["role"] in ("system", "developer"):
            self._take_system(line, chat)
        elif results_of(chat):
            self._take_results(line, chat)
        elif self._goes_on(chat):
            self._add(self._steps[-1], StepMessage(line, chat))
        else:
            self._begin(StepMessage(line, chat))
        if chat["role"] == "user":
            self._asked = without_injected(text_of(chat)) or self._asked
        if self._used > (room := self._room_for_steps()):
            self._used = _size(self._steps)
            if self._used > room:
                self._compact()

    def window(self) -> Window:
        room = int(_SUMMARY * self._room) - _ENVELOPE - json_size(fenced(" ", EARLIER))
        summary = fenced(self._summary.text(room, json_size), EARLIER)
        room = int(_TO_DO * self._room) - _ENVELOPE - json_size(fenced(" ", TO_DO))
        to_do = fenced(_listed(self._to_dos.open(), room), TO_DO)
        prefix = [chat for step in self._systems for chat in step.chats()]
        summary_at = len(prefix) if summary else None
        prefix += _said(summary) + [chat for step in self._steps for chat in step.chats()]
        messages = (*prefix, *_said(to_do))
        lines = frozenset(part.line for step in self._steps for part in step.parts if part.whole)
        spare = self._room - max(sum(map(size_of, form)) for form in (messages, [*alternating(prefix), *_said(to_do)]))
        spare = min(spare, int((1 - _PREFIX) * self._room))
        folded = self._summary.last_line
        unfinished = sum(len(step.chats()) for step in self._steps[-1:] if step.waiting())
        return Window(
            messages,
            len(alternating(prefix[: len(prefix) - unfinished])[:-1]),  # More may be joined to the last.
            len(prefix),
            self._compactions,
            folded,
            self._path,
            lines,
            self._asked,
            spare,
            summary_at,
        )

    def _begin(self, part: StepMessage) -> None:
        self._steps.append(WindowStep(self._path, [part]))
        self._used += self._steps[-1].size

    def _add(self, step: WindowStep, part: StepMessage) -> None:
        self._used -= step.at_most
        step.add(part)
        self._used += step.at_most

    def _room_for_steps(self) -> int:
        return int((_PREFIX - _SUMMARY) * self._room) - _size(self._systems)

    def _goes_on(self, chat: Chat) -> bool:
        """Whether it is more of a reply whose calls are not all answered."""
        if chat["role"] != "assistant" or not self._steps or (last := self._steps[-1]).role != "assistant":
            return False
        return bool(last.waiting()) and (bool(calls_of(chat)) or not last.answered)

    def _take_system(self, line: int, chat: Chat) -> None:
        if (key := hash(text_of(chat))) in self._known_systems:
            return
        self._known_systems.add(key)
        self._compactions += bool(self._steps)
        self._systems.append(WindowStep(self._path, [StepMessage(line, chat)]))
        room = int(_SYSTEM * self._room)
        while len(self._systems) > 2 and _size(self._systems) > room:
            self._fold(self._systems.pop(1))
        _clip(self._systems, room)

    def _take_results(self, line: int, chat: Chat) -> None:
        """A result whose call is not in the window is left out, since no API takes one."""
        results = {id_: result for id_, result in results_of(chat).items() if id_ in self._unanswered}
        for id_ in results:
            if left := self._unanswered.pop(id_) - 1:
                self._unanswered[id_] = left
        for step in reversed(self._steps):
            if mine := [results.pop(id_) for id_ in step.waiting_among(results)]:
                self._add(
                    step, StepMessage(line, chat if chat["role"] == "tool" else {"role": "user", "content": mine})
                )
                self._compactions += step is not self._steps[-1]
            if not results:
                break
        if chat["role"] != "tool" and (said := [b for b in blocks_of(chat) if b.get("type") != "tool_result"]):
            self._begin(StepMessage(line, {"role": chat["role"], "content": said}))

    def _compact(self) -> None:
        self._compactions += 1
        room = self._room_for_steps()
        start = max((n for n, step in enumerate(self._steps) if step.role == "user"), default=0)
        old, turn = self._steps[:start], self._steps[start:]
        if turn[-1].size > room:  # It cannot stay whole, so it need not drive out all else.
            turn[-1].clip(room // 2)
        for step in old:
            step.shrink()
        if _size(turn) > room:
            for step in turn[:-1]:
                step.shrink()
            if _size(turn) > _TOO_OLD * room + turn[-1].size or _size(turn) > room:
                between = _size(turn[1:-1])
                while len(turn) > 2 and between > min(_LEFT_OLD * room, room - turn[0].size - turn[-1].size):
                    while old:
                        self._fold(old.pop(0))
                    between -= turn[1].size
                    self._fold(turn.pop(1))
            _clip(turn, room if _size(turn) <= room else int(0.8 * room))
        if _size(old) > min(_TOO_OLD * room, room - _size(turn)):
            left, most = _size(old), min(_LEFT_OLD * room, room - _size(turn))
            while old and (left > most or old[0].role != "user"):
                left -= old[0].size
                self._fold(old.pop(0))
        self._steps = [step for step in old + turn if step.parts]
        self._used = _size(self._steps)

    def _fold(self, step: WindowStep) -> None:
        for part in step.parts:
            self._summary.take(part.line, part.chat)


def _size(steps: list[WindowStep]) -> int:
    return sum(step.size for step in steps)


def _clip(steps: list[WindowStep], room: int) -> None:
    """The small stay whole, and the large share what is left."""
    for n, step in enumerate(sorted(steps, key=lambda step: step.size) if _size(steps) > room else ()):
        step.clip(room // (len(steps) - n))
        room -= step.size


def _said(text: str) -> list[Chat]:
    return [{"role": "user", "content": text}] if text else []


def _listed(items: list[str], room: int) -> str:
    entries = [f"- [ ] {item}\n" for item in items]
    if json_size("".join(entries)) <= room:
        return "".join(entries)
    shown = fitting(entries, room - json_size("and 000 more\n"), json_size)
    return f"{''.join(shown)}and {len(entries) - len(shown)} more\n" if shown else ""
