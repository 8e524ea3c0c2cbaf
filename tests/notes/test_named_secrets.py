import json

import pytest

from remefs.notes.credentials.hiding import find_secrets, hide

PLACES = [
    "Password:\n{}",
    "db:\n  password:\n    {}\n  port: 5432",
    "Here is the API key:\n\n```\n{}\n```",
    'token:\n  "{}"\n',
    "user,password,host\nana,{0},db1\nbo,{0},db2\n",
    '\ufeff"Name";"Secret"\n"Lee; Ana";"{}"',
    "site\tAPI token\nshop\t{}",
    "Logins:\n| User | **Password** |\n|---|---|\n| ana | `{0}` |\n| bo | {0} |\n\nThat is all.",
    "| 用户 | 密码 |\n|---|---|\n| ana | {} |",
    '{{"passwords": ["{0}", "{0}"]}}',
    '{{"headers": [["Accept", "text/html"], ["Authorization", "Basic {}"]]}}',
    '{{"headers": [{{"name": "Authorization", "value": "Basic {}"}}]}}',
    '{{"headers": [["X-Api-Key", "{}"]]}}',
    '{{"Name": "DB_PASSWORD", "Value": "{}"}}',
    "It sent [('Authorization', 'Basic {}')] again",
    "api_keys = ['{0}', '{0}']",
    "passwords:\n  - {0}\n  - {0}\n",
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("place", PLACES)
def test_a_secret_apart_from_its_name_is_masked(place, ending):
    place = place.replace("\n", ending)
    text, masked = place.format("Qv83hdw5TnB2"), place.format("[key]")
    assert hide.json_text(text).lstrip("\ufeff") == masked.lstrip("\ufeff")
    assert "Qv83" not in hide.json_text(json.dumps({"content": text}))
    assert not find_secrets(masked)


@pytest.mark.parametrize("place", ["my password is {}", "The passphrase is {} and it works.", 'password: "{}"'])
@pytest.mark.parametrize("words", ["correct horse battery staple", "purple otter lamp"])
def test_a_passphrase_goes_whole(place, words):
    assert hide.text(place.format(words)) == place.format("[key]")


@pytest.mark.parametrize(
    "text",
    [
        "The token is ERC-20 compliant",
        "The access token is RS256-signed",
        "the secret is base64-encoded",
        "token: 2026-03-10",
        '{"token": "2026-03-10T09:00:00Z"}',
        "token: v2.1.0-beta1",
        "token: 128000",
        "MAX_TOKEN=4096",
        "cost per token is 1,250,000",
        "my password is correct but the login fails",
        "the password is stored somewhere safe",
        "password:\n  type: string",
        "password:\nusername:\n",
        "if not password:\n    continue\n",
        "Password:\nLogin incorrect",
        "| Token | Meaning |\n|---|---|\n| ERC-721 | a collectible |",
        "| Field | Type |\n|---|---|\n| password | string |\n| created | date |",
        '{"required": ["password", "username"], "tokens": ["hello", "##ing", "1234567"]}',
    ],
)
def test_words_about_secrets_stay(text):
    assert hide.json_text(text) == text


def test_a_date_or_a_number_may_be_a_password():
    assert hide.text("password: 1990-03-10\nsecret: 48392017") == "password: [key]\nsecret: [key]"
