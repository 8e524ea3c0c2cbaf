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


def patterns_in(value):
    if isinstance(value, type(regex(""))):
        yield value
    elif isinstance(value, dict | tuple | list):
        for item in value.items() if isinstance(value, dict) else value:
            yield from patterns_in(item)


@pytest.mark.slow
def test_every_pattern_compiles():
    names = [module.name for module in pkgutil.walk_packages(remefs.__path__, "remefs.")]
    modules = [importlib.import_module(name) for name in names if name != "remefs.__main__"]
    constants = [value for module in modules for name, value in vars(module).items() if name.isupper()]
    assert len([pattern.groups for pattern in patterns_in(constants)]) > 300


def test_the_kinds_that_are_converted_are_those_that_have_a_reader():
    assert set(CONVERTED) == set(READERS)
