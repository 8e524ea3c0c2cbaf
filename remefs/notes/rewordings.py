"""Tell which line an edited line used to be."""

_NEAREST, _COMPARED, _ALIKE = 50, 400, 0.4


def rewordings(new: list[str], old: list[str]) -> dict[int, int]:
    """For a new line, the old one that it is most like. Each old one is used once."""
    before, pairs = list(map(_trigrams, old)), []
    for n, grams in enumerate(map(_trigrams, new)):
        middle = n * len(old) // len(new)
        for m in range(max(0, middle - _NEAREST), min(len(old), middle + _NEAREST)):
            if (likeness := 2 * len(grams & before[m]) / (len(grams) + len(before[m]))) >= _ALIKE:
                pairs.append((-likeness, n, m))
    found, used = dict[int, int](), set[int]()
    for _, n, m in sorted(pairs):
        if n not in found and m not in used:
            found[n] = m
            used.add(m)
    return found


def _trigrams(line: str) -> set[str]:
    return {line[n : n + 3] for n in range(min(len(line), _COMPARED))}
