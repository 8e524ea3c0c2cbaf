import itertools

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_damaged_input_is_read_soundly_or_refused_with_a_message(name):
    target = TARGETS[name]
    with target.opened() as feed:
        for text in itertools.islice(target.inputs(seed=1), target.quick):
            try:
                feed(text)
            except Exception as error:
                error.add_note(f"input: {text!a}")
                raise
