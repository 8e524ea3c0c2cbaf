from datetime import date

import pytest

from remefs.nlp.dating import with_dates
from remefs.nlp.learned.first_person import as_said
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


@pytest.mark.parametrize(
    ("said", "statement"),
    [
        ("I bank with Triodos", "The user banks with Triodos"),
        ("I always carry an inhaler", "The user always carries an inhaler"),
        ("I no longer really focus on sales", "The user no longer really focuses on sales"),
        ("I am vegan I guess", "The user is vegan the user guesses"),
        ("I rely on the bus and I fix bikes", "The user relies on the bus and the user fixes bikes"),
        ("I need quiet", "The user needs quiet"),
        ("I sing alto", "The user sings alto"),
        ("I cache builds", "The user caches builds"),
        ("I just LOVE figs", "The user just LOVES figs"),
        ("I usually read at night", "The user usually reads at night"),
        ("I quit chess", "The user quit chess"),
        ("I overslept", "The user overslept"),
        ("I finally agreed", "The user finally agreed"),
        ("I can't swim", "The user can't swim"),
        ("I didn't go", "The user didn't go"),
        ("I don't drive", "The user doesn't drive"),
        ("I was ill", "The user was ill"),
        ("Bo and I share a flat", "Bo and the user share a flat"),
        ("My wife and I keep hens", "The user's wife and the user keep hens"),
        ("Nowhere do I feel safer", "Nowhere does the user feel safer"),
        ("In May I start work", "In May the user starts work"),
        ("Nothing thrills me more", "Nothing thrills the user more"),
        ("Jazz is something I loathe", "Jazz is something the user loathes"),
        ("Driving makes me tired", "Driving makes the user tired"),
        ("Cats give me hives", "Cats give the user hives"),
        ("Noise bothers me a lot", "Noise bothers the user a lot"),
        ("我表姐住在苏州。", "用户表姐住在苏州。"),
    ],
)
def test_a_verb_agrees_with_the_name_and_can_be_turned_back(said, statement):
    assert RuleLanguage().standalone(said, "user", None) == statement
    assert as_said(statement) == said


def test_is_not_is_turned_back():
    assert as_said("The user isn't a student.") == "I am not a student"


@pytest.mark.parametrize(
    "text",
    [
        "The user service runs on port 80",
        "The user settings are in YAML",
        "We added an index to the user table",
        "The user onboarding flow is slow",
        "用户表已迁移到MySQL。",
        "新用户送一张券。",
    ],
)
def test_the_users_of_a_program_are_not_the_speaker(text):
    assert as_said(text) == text


@pytest.mark.parametrize(
    ("said", "day"),
    [
        ("I didn't go running this Saturday, the park was shut", "03-07"),
        ("This Friday, we went to Ely", "03-06"),
        ("The shop was shut this Saturday", "03-07"),
        ("Went hiking this weekend", "03-07"),
        ("I worked this Monday", "03-09"),
        ("I fly to Oslo this Saturday", "03-14"),
        ("I run a guided tour this Saturday", "03-14"),
        ("I got a table for this Saturday", "03-14"),
        ("I was going to swim this Saturday", "03-14"),
        ("I sold the flat and move out this Saturday", "03-14"),
        ("I heard she leaves this Saturday", "03-14"),
    ],
)
def test_the_tense_says_which_day_is_meant(said, day):
    assert f"2026-{day}" in with_dates(said, date(2026, 3, 9))
