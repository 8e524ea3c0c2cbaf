import random

import pytest
import yaml

from remefs.notes.header import read_header

PARTS = [*"tea Tea no 12 2024-03-01 绿茶 é _".split() * 4, *" ,./()'?!-:#\"[&*|\t\xa0"]


@pytest.mark.slow
def test_a_plain_header_reads_as_yaml_reads_it():
    chance, sound = random.Random(0), 0
    for _ in range(3000):
        keys = chance.choices(["name", "Name", "date-created", "a_b"], k=chance.randint(1, 3))
        lines = [f"{key}: {''.join(chance.choices(PARTS, k=chance.randint(1, 5)))}" for key in keys]
        header = read_header(["---", *lines, "---"])
        try:
            loaded = yaml.load("\n".join(lines), yaml.CBaseLoader)
        except yaml.YAMLError:
            assert header.problem, lines
            continue
        if all(isinstance(value, str) and value.strip() for value in loaded.values()):
            assert header.fields == {key.lower(): [value.strip()] for key, value in loaded.items()}, lines
            sound += 1
    assert sound > 1000
