"""The other spellings of a word that an index has. They are looked up for each question, and take no room."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from remefs.index.scope import Scope
from remefs.index.store import Store
from remefs.notes import languages
from remefs.notes.forms import HIDDEN, name_parts
from remefs.notes.languages import is_english, sound, stems
from remefs.notes.terms import STOP_WORDS, fold, stem, terms
from remefs.patterns import regex

Variant = tuple[str, ...]
"""Terms that stand for a word when a passage has them all."""

_MOST, _LONGEST = 12, 64
_DISTINCT = 7
"""Letters. So many are seldom part of another word by chance."""
_SHORT_HASH, _LOCAL_NUMBER, _WHOLE_NUMBER = 7, 7, 10
_HASH = regex("[0-9a-f]{7,64}")
_VERSION = regex(r"\d+(?:\.\d+)+")
_VERSIONED = regex(rf"([a-z]+)[-@_]?({_VERSION.pattern})")
_LETTERS = regex(r"(?:[^\W\d_]|[\u0900-\u0dff])+")
_ELIDED = regex(r"(?:[cdjlmnst]|qu|un|(?:d[ae]|a|ne|su)ll)'(?=\w{3})|(?:al|el)-(?=\w{3})")
_ALPHABETS = ("абвгдежзиклмнопрстуфхцчшщыэюяієјљњћџ", "αβγδεζηθικλμνξοπρστυφχψω")
_CUT_BY_ENGLISH = ("", "e", "s", "es")
_SENTENCE_END = regex(r"[.!?\n]")


class Variants:
    """For one search. Hold the store's lock."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store = store
        self._scope = scope
        self.frequency = functools.cache(store.keywords.frequency)
        self._starting_with = functools.cache(self._terms_starting_with)
        self._is_foreign = functools.cache(self._stands_outside_english)

    def of(self, typed: str, *, english: bool) -> list[Variant]:
        """`english` says that the word stands in an English sentence."""
        word = fold(typed)
        if len(word) > _LONGEST:
            return []
        if elided := _ELIDED.match(word):
            rest = word[elided.end() :]
            return [*self.known([stem(rest)]), *self.of(rest, english=False)]
        found = self._words(typed.lower(), word, english) if _LETTERS.fullmatch(word) else self._codes(word)
        return [*self.known(term for term in found if term != stem(word)), *self._in_parts(typed, word)]

    def has_a_form_of(self, word: str) -> bool:
        """Whether the index has it inflected or spelt in another way, so that it is no typo."""
        return len(word) <= _LONGEST and bool(self.known(_respelt(word)) or self.known(self._inflected(word)))

    def known(self, wanted: Iterable[str]) -> list[Variant]:
        """The first few that some note has, in plain sight or inside another word."""
        both = (each for term in dict.fromkeys(wanted) if term not in STOP_WORDS for each in (term, HIDDEN + term))
        return [(term,) for term in itertools.islice(filter(self.frequency, both), _MOST)]

    def same_number(self, digits: str) -> Iterator[str]:
        """However it is grouped, and with or without the codes of a phone's country and area."""
        yield digits
        if len(local := digits.lstrip("0")) >= _LOCAL_NUMBER:
            for term in self._containing(local[-_LOCAL_NUMBER:]):
                short, long = sorted((local, term.lstrip("0")), key=len)
                if term.isdigit() and len(long) >= _WHOLE_NUMBER and long.endswith(short):
                    yield term

    def longer(self, word: str) -> Iterator[str]:
        """The words that start with it."""
        for term in _nearest(self._starting_with(word), word)[:_MOST] if len(word) >= 4 else ():
            # `auth` is short for `authentication`, but `corn` is not for `corner`.
            is_short_for = len(word) > 4 or (len(term) >= _DISTINCT and not self.frequency(stem(word)))
            if term != stem(word) and _LETTERS.fullmatch(term) and (is_short_for or self._is_foreign(term)):
                yield term

    def _codes(self, word: str) -> Iterator[str]:
        if _VERSION.fullmatch(version := word.removeprefix("v")):
            yield from sorted(self._starting_with(f"{version}."))
            if version.count(".") == 2:
                yield version.rpartition(".")[0]
        if word.isdecimal():
            yield from self.same_number(word)
        if _HASH.fullmatch(word):
            for term in sorted(self._starting_with(word[:_SHORT_HASH])):
                short, long = sorted((word, term), key=len)
                if _HASH.fullmatch(term) and not long.isdigit() and long.startswith(short):
                    yield term

    def _words(self, typed: str, word: str, english: bool) -> Iterator[str]:
        if languages.SEMITIC.match(word):
            cores = languages.cores(word)
            having = self._containing("|".join(map(languages.core_pattern, sorted(cores))))
            yield from (term for term in having if not cores.isdisjoint(languages.cores(term)))
            return
        yield from _respelt(typed)
        if len(word) < 3:
            return
        is_unknown = not self.frequency(stem(word))
        if not english or not typed.isascii():
            yield from self._inflected(word)
        if not english or is_unknown:
            yield from self._in_another_script(word)
        yield from self.longer(word)
        # The first look for compounds reads every term of the index, which a word of English notes is spared.
        if is_unknown or (not english and self._is_foreign(stem(word))):
            yield from self._compounds(word)
        if is_unknown or not english:
            yield from self._shorter(word)

    def _inflected(self, word: str) -> Iterator[str]:
        roots = stems(word)
        starts = {root[: max(3, len(root) - 1)] for _, root in roots}
        near = {term for start in starts for term in self._starting_with(start) if len(term) <= len(word) + 6}
        # The index has taken English endings off every word in Latin letters.
        endings = _CUT_BY_ENGLISH if word.isascii() else ("",)
        for term in _nearest(near - {stem(word)}, word)[: 10 * _MOST]:
            forms = (term + ending for ending in endings if stem(term + ending) == term or not ending)
            if any(roots & stems(form) for form in forms) and self._is_foreign(term):
                yield term

    def _compounds(self, word: str) -> Iterator[str]:
        """Those that end with it."""
        if len(term := stem(word)) >= 4:
            for longer in self._containing(rf"{re.escape(term)}(?<=\w{{{len(term) + 3}}})(?:e[nrs]?|[ns])?$")[:_MOST]:
                head = longer[: longer.rindex(term)]
                is_clear = longer == head + term and (len(term) >= _DISTINCT or self._is_word(head))
                if longer.isalpha() and (is_clear or self._is_foreign(longer)):
                    yield longer

    def _shorter(self, word: str) -> Iterator[str]:
        """What it is cut down to, and the last part of a compound."""
        for cut in range(len(word) - 1, 3, -1):
            head, tail = stem(word[:cut]), stem(word[-cut:])
            if 2 * cut > len(word) and self.frequency(head) and (cut > 5 or self._is_foreign(head)):
                yield head
            if len(word) - cut >= 4 and self.frequency(tail) and (len(tail) >= _DISTINCT or self._is_foreign(tail)):
                yield tail

    def _in_parts(self, typed: str, word: str) -> list[Variant]:
        """A name in camelCase, or a compound, that a note writes as several words."""
        splits = [] if _HASH.fullmatch(word) else [name_parts(typed)]
        if versioned := _VERSIONED.fullmatch(word):
            splits.append([stem(versioned[1]), versioned[2]])
        if word.isalpha() and not self.frequency(stem(word)):
            splits += [[stem(word[:cut]), stem(word[cut:])] for cut in range(4, len(word) - 3)]
        choices = ([self.known([part]) for part in parts] for parts in splits if len(parts) > 1)
        whole = [choice for choice in choices if all(choice)]
        return list(dict.fromkeys(tuple(part[n][0] for part in choice) for choice in whole for n in (0, -1)))

    def _in_another_script(self, word: str) -> Iterator[str]:
        if len(word) < 4:
            return
        if word.isascii():
            heard = sound(word)
            for letters in _ALPHABETS:
                firsts = [first for first in letters if heard.startswith(sound(first))]
                starts = [a + b for a in firsts for b in letters if heard.startswith(sound(a + b))]
                near = (term for start in starts for term in sorted(self._starting_with(start)))
                yield from (term for term in near if sound(term)[:3] == heard[:3] and _sounds_like(term, heard))
        else:
            starts = [languages.romanised(word)[:2], sound(word)[:2]]
            near = (term for start in dict.fromkeys(starts) if len(start) > 1 for term in self._starting_with(start))
            yield from sorted(term for term in near if _sounds_like(word, sound(term)))

    def _terms_starting_with(self, start: str) -> set[str]:
        keywords = self._store.keywords
        return {*keywords.starting_with(start), *(term[1:] for term in keywords.starting_with(HIDDEN + start))}

    def _containing(self, pattern: str) -> list[str]:
        found = {term.removeprefix(HIDDEN) for term in self._store.keywords.matching(pattern)}
        return sorted(found, key=lambda term: (len(term), term))

    def _is_word(self, text: str) -> bool:
        return len(text) >= 4 and bool(self.frequency(stem(text)))

    def _stands_outside_english(self, term: str) -> bool:
        """Other languages' rules would make `corner` a form of `corn`, so they need a sentence that is not English."""
        if not term.isascii():
            return True
        ids = self._store.keywords.search({term: 1}, self._scope, 3, [term])
        for block in self._store.catalog.blocks(ids[:6], vectors=False):
            if not is_english(block.text):
                return True
            sentences = (each for each in _SENTENCE_END.split(block.text) if term[:-1] in fold(each))
            if any(len(found := terms(each)) > 4 and term in found and not is_english(each) for each in sentences):
                return True
        return False


def _respelt(word: str) -> list[str]:
    return [stem(fold(other)) for other in sorted(languages.respellings(word))]


def _nearest(found: Iterable[str], word: str) -> list[str]:
    return sorted(found, key=lambda term: (abs(len(term) - len(word)), term))


def _sounds_like(word: str, heard: str) -> bool:
    """Whether `heard` is the word in Latin letters, or its stem with a vowel for an ending."""
    roots = {sound(root) for _, root in stems(word) if len(root) >= 4}
    return heard == sound(word) or heard in roots or (heard[-1] in "aeiou" and heard[:-1] in roots)
