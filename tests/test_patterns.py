import gc
import importlib
import pkgutil
import re

import pytest

import remefs
from remefs.notes.documents.convert import CONVERTED
from remefs.notes.documents.readers import READERS
from remefs.patterns import regex


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken = regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("")
    assert regex("a+", re.IGNORECASE).findall("aA b A") == ["aA", "A"]


@pytest.mark.slow
def test_every_pattern_compiles():
    for module in pkgutil.walk_packages(remefs.__path__, "remefs."):
        if module.name != "remefs.__main__":
            importlib.import_module(module.name)
    kind = type(regex(""))
    deferred = [found for found in gc.get_objects() if type(found) is kind and found.pattern != "("]
    assert len([found.groups for found in deferred]) > 300


def test_the_kinds_that_are_converted_are_those_that_have_a_reader():
    assert set(CONVERTED) == set(READERS)
