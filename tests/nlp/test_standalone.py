from datetime import date

import pytest

from remefs.nlp.rules.language import RuleLanguage


@pytest.mark.parametrize(
    ("said", "statement"),
    [
        ("昨天把车卖了。", "用户说：2026-03-09 把车卖了。"),
        ("昨天我把车卖了。", "2026-03-09 用户把车卖了。"),
        ("2026-03-01 起改上白班。", "用户说：2026-03-01 起改上白班。"),
        ("PostgreSQL 16 是我最常用的数据库。", "PostgreSQL 16 是用户最常用的数据库。"),
        ("龙井 is my favourite tea.", "龙井 is the user's favourite tea."),
    ],
)
def test_a_statement_names_its_speaker_in_its_own_language(said, statement):
    assert RuleLanguage().standalone(said, "user", date(2026, 3, 10)) == statement
