import pytest

from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.scrub import scrub


def left(phrase, path, text):
    erasure = Erasure(forms_of(phrase))
    return scrub(erasure, path, text.encode()).data.decode()


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("北京朝阳区", "她也住在北京\n朝阳区附近。\n"),
        ("杭州西湖区", "杭州 西湖区\n"),
        ("杭州　西湖区", "杭州西湖区\n"),
        ("杭州 西湖区", "杭州-西湖区\n"),
        ("花园路12号", "花园路 12\n号\n"),
        ("Calle de Mayor", "> I live at Calle de\n> > Mayor 12\n"),
        ("Calle de Mayor", '{"content": "> Calle de\\n> Mayor"}\n'),
    ],
)
def test_a_phrase_goes_however_it_is_spaced_or_wrapped(phrase, text):
    assert left(phrase, "a.md", f"前一行\n{text}后一行\n") == "前一行\n后一行\n"


def test_a_space_between_latin_words_still_counts():
    assert left("Anais", "a.md", "Ana is here, and Ana\nis in 北京.\n") == "Ana is here, and Ana\nis in 北京.\n"


def test_a_number_in_an_export_goes_alone():
    export = '{"chats":[{"text":"hello 12","n":12},{"phone":5551234987}]}\n'
    assert left("5551234987", "a.json", export) == export.replace("5551234987", "null")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_line_before_an_unended_one_that_goes_keeps_its_end(end):
    assert left("Rua das Flores", "a.md", f"keep{end}Rua das Flores") == f"keep{end}"
