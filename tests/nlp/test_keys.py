"""Receipts store a statement's key, so it never changes. The values are those of the code that wrote format 2."""

from datetime import date

import pytest

from remefs.nlp.keys import statement_key

GOLDEN = [
    ("The user lives in Porto.", "fact", "3bbb49534407"),
    ("Ana has moved back to Graz on 2024-03-09.", "fact", "201d1126f1ce"),
    ("Ana said: I am based in Leeds", "fact", "fa78448ddcca"),
    ("The user lives in a flat.", "fact", "81d2cc382d15"),
    ("Ana works at Globex.", "fact", "cac2c844748b"),
    ("Ana works for a bank.", "fact", "044230860b4d"),
    ("Ana's name is Anastasia.", "fact", "ac0acd701293"),
    ("The dog is called Rex.", "fact", "289dbfa7b5fb"),
    ("The user's favourite colour is green.", "fact", "c3ba76a322f1"),
    ("Bo's favorite tea is oolong.", "fact", "8ad5dd36fae4"),
    ("The user drives a Fiesta.", "fact", "682cbaf9356e"),
    ("The user is on the night shift.", "fact", "882b5175d7c0"),
    ("用户目前住在波尔图。", "fact", "3fb18bb54420"),
    ("用户搬到了格拉茨。", "fact", "e10b7c8e624f"),
    ("小王在华为工作。", "fact", "88a81f1237d6"),
    ("用户跳槽去了腾讯。", "fact", "a302461d21ef"),
    ("猫的名字叫豆豆。", "fact", "77c9fa745905"),
    ("用户最喜欢的颜色是绿色。", "fact", "76d3ee025c12"),
    ("用户对芝麻过敏。", "fact", "f075798d0227"),
    ("Ana went running.", "event", "41eecc8b012e"),
    ("Ana went running on 2024-03-09.", "event", "f712f5736281"),
    ("Ana went running.", "preference", "e0672ea23e1d"),
]


@pytest.mark.parametrize(("text", "kind", "key"), GOLDEN)
def test_a_statement_keeps_its_stored_key(text, kind, key):
    assert statement_key(text, kind, date(2024, 3, 10)) == key
