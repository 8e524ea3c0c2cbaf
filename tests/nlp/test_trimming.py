import pytest

from remefs.nlp.learned.trimming import clauses, trimmed


@pytest.mark.parametrize(
    ("said", "parts"),
    [
        ("你好，我叫林涛，在苏州做设计。", "我叫林涛。 我在苏州做设计。"),
        ("我叫林涛，住在苏州，是医生，对虾过敏。", "我叫林涛。 我住在苏州。 我是医生。 我对虾过敏。"),
        ("我住在苏州，手机号：13700005555。", "我住在苏州。 我的手机号是13700005555。"),
        ("我是产品经理，住在苏州。", "我是产品经理。 我住在苏州。"),
        ("我有个哥哥，我住在苏州。", "我有个哥哥。 我住在苏州。"),
    ],
)
def test_what_speakers_say_of_themselves_is_split(said, parts):
    assert clauses(trimmed(said)) == parts.split()


@pytest.mark.parametrize(
    "said",
    [
        "我有个哥哥，住在西安，是律师。",
        "我有个儿子，对鸡蛋过敏。",
        "我叫林涛，有个徒弟，住在西安。",
        "我有个哥哥，电话13700005555。",
        "我住在哥哥家，电话13700005555。",
        "我有套房，在西安。",
        "我对象是护士，住在西安。",
        "我在照顾奶奶，有糖尿病。",
        "我住在城东，是个老小区。",
        "我有个哥哥，我对他很好。",
    ],
)
def test_a_clause_about_another_is_not_given_to_the_speaker(said):
    assert clauses(said) == [said]


@pytest.mark.parametrize(
    ("statement", "asked"),
    [
        ("I take 5mg warfarin daily", ", does spinach matter with that?"),
        ("My son has dyslexia", ", do you know any good tutors?"),
        ("Switched to a Pixel 9", ", how do I move my photos over"),
        ("I'm in Ghent for a conference", ", any nut free bakeries?"),
        ("I'm vegan", " so what can I cook tonight"),
        ("I have a dog, which is a collie", " - is chocolate bad for her?"),
        ("我有高血压", "，能喝咖啡吗？"),
    ],
)
def test_a_request_at_the_end_is_cut(statement, asked):
    assert trimmed(statement + asked) == statement + ("." if statement.isascii() else "。")


@pytest.mark.parametrize(
    "said",
    [
        "I live in Ghent, which is where I was born.",
        "I eat fish, any kind at all.",
        "I work nights, have done for years.",
        "I'm dyslexic, can you always use short words?",
        "If I take warfarin, does spinach matter?",
        "Before I forget, what was that book called?",
        "I need a new desk, can you suggest one, since I have a bad back?",
        "I don't eat meat, nor do I drink.",
    ],
)
def test_what_is_more_than_a_request_stays(said):
    assert trimmed(said) == said
