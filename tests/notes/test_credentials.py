import json
import random
import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remefs.notes.credentials.hiding import find_secrets, hide
from tests.made_up_secrets import PASSWORD, TOKEN, jumble, private_key

HEX = "0123456789abcdef"
TOKENS = [
    *(start + jumble(36) for start in "ghp_ gho_ github_pat_ glpat- sk- sk-ant-api03- sk_live_ hf_ npm_ gsk_".split()),
    *(start + jumble(40) for start in "AIza GOCSPX- ya29. whsec_ pypi- hvs. lin_api_ dckr_pat_ remefs_".split()),
    "AKIA" + jumble(16, string.ascii_uppercase),
    "LTAI" + jumble(20),
    "dapi" + jumble(32, HEX),
    "-".join(("xoxb", jumble(12, string.digits), jumble(13, string.digits), jumble(24))),
    ".".join(("SG", jumble(22), jumble(43))),
    ".".join(("eyJ" + jumble(20), "eyJ" + jumble(30), jumble(43))),
    jumble(10, string.digits) + ":AA" + jumble(33),
]
PLACES = """\
DB_PASSWORD={}
export MYSQL_PWD='{}'
PGPASSWORD={} psql -h db
  - SMTP_PASS={}
password = "{}"
password = {}
db_password: str = "{}"
spring.datasource.password={}
clientSecret: '{}',
'password' => '{}',
os.environ["API_TOKEN"] = "{}"
System.setProperty("db.password", "{}")
{{\\"password\\": \\"{}\\"}}
<password>{}</password>
<add key="Password" value="{}" />
Server=db;Password={};Encrypt=true
https://example.com/a?access_token={}&page=2
redis://:{}@cache:6379
mongodb+srv://app:{}@db/x
app:{}@tcp(db:3306)/shop
mysql -u root -p{} shop
sshpass -p {} ssh host
docker login -u ann -p {}
curl -u ann:{} https://example.com
tool --password {} --verbose
tool --api-key={}
Authorization: Basic {}
CREATE USER ann IDENTIFIED BY '{}';
ALTER ROLE ann WITH PASSWORD '{}';
machine example.com login ann password {}
ENV DB_PASSWORD {}
| password | {} |
My password for the staging database is {}, by the way.
I changed the password to {}.
the API key is `{}`
数据库密码改成了{}，记一下
密码 {}
口令：“{}”""".splitlines()


@pytest.mark.parametrize("around", ["{}", "Use {}.", "请用{}登录", "a\\n{}", "https://{}@example.com/a", "x=%3A{}"])
def test_a_token_is_known_by_its_shape(around):
    assert [hide.text(around.format(token)) for token in TOKENS] == [around.format("[key]")] * len(TOKENS)


@pytest.mark.parametrize("place", [*PLACES, "- name: DB_PASSWORD\n  value: {}", "password: |\n  {}"])
def test_a_password_is_known_by_its_place(place):
    for secret in (PASSWORD, "hunter2024", jumble(32, HEX)):
        assert hide.text(place.format(secret)) == place.format("[key]")
    assert not find_secrets(place.format("[key]"))


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("DB_PASSWORD={}", "swordfish"),
        ("GITHUB_TOKEN={}", "swordfish"),
        ("DB_PASSWORD = {}", "super_secret_pw"),
        ("DB_PASSWORD: {}", "super_secret_pw"),
        ("password: {}", "my-secret-pass"),
        ("db_password={} next", "my_secret_pass"),
        ("password={}", "Tiger(Lily)9"),
        ('DB_PASSWORD="{}"', "my pass word 1"),
        ("DBPASS={}", "sword9fish"),
        ("PASSWORD_DB={}", "hunter22"),
        ("the password's {}", "hunter22"),
        ("Use {}", "-".join(("sk", "ant", "api03", "abcdefghij", "klmnopqrst"))),
        ("password: {}", "swordfish"),
        ("My password is {}.", "swordfish"),
        ("postgres://app:{}@db/x", "PASSWORD"),
        ("postgres://app:{}@db/x", "ab/cd+ef12"),
        ('passphrase = "{}"', "purple monkey dishwasher"),
        ("passphrase: {}", "purple monkey dishwasher"),
        ('password = "{}"', 'ab\\"cd ef'),
        ("password={}", "Grüße2024"),
        ("SIGNING_KEY={}", jumble(500)),
        ("STRIPE_KEY: {}", jumble(24)),
        ("Cookie: {}", f"theme={jumble(8)}; sid={jumble(20)}"),
        ("https://hooks.slack.com/services/{}", f"T0{jumble(7)}/B0{jumble(7)}/{jumble(24)}"),
    ],
)
def test_a_secret_goes_whole_whatever_it_is_made_of(place, secret):
    assert hide.text(place.format(secret)) == place.format("[key]")


@pytest.mark.parametrize("place", ["DB_PASSWORD={}", "password: {}", 'password = "{}"'])
def test_generated_passwords_with_marks_are_hidden(place):
    rng, letters = random.Random(1), string.ascii_letters + string.digits + "!@#$%^&*()-_=+.,;:?"
    secrets = ["".join(rng.choices(letters, k=16)) for _ in range(1000)]
    left = [s for s in secrets if any(s[n : n + 8] in hide.text(place.format(s)) for n in range(9))]
    assert len(left) <= 10, left


def test_colour_codes_and_an_id_nearby_give_a_secret_away():
    assert hide.text(f"\x1b[01;31mDB_PASSWORD\x1b[m\x1b[K={PASSWORD}") == "DB_PASSWORD=[key]"
    assert hide.text(f"AKIA{jumble(16, string.ascii_uppercase)},{jumble(40)}") == "[key],[key]"


@pytest.mark.parametrize("mark", ["", "> ", "+", "    12→", "12\t"])
@pytest.mark.parametrize("ended", [True, False])
def test_a_private_key_goes_and_the_lines_around_it_keep_their_numbers(mark, ended):
    lines = private_key().splitlines()[: None if ended else -1]
    hidden = hide.text("".join(f"{mark}{line}\n" for line in lines) + "Then deploy it.")
    assert hidden == f"{mark}[key]" + "\n" * len(lines) + "Then deploy it."


@pytest.mark.parametrize(
    "text",
    [
        "def login(user: str, password: str, token: Optional[str] = None):",
        "token = get_token(user)\npassword = form.password\nself.api_key = api_key",
        "connect(password=password, token=token).close()",
        'api_key = os.environ["OPENAI_API_KEY"]\nconst token = await fetchToken();',
        "DB_PASSWORD=${DB_PASSWORD}\nAPI_KEY=\nTOKEN=<your-token>\npassword: {{ vault_password }}\nPWD=/home/ann",
        "postgres://app:${PASSWORD}@db/x, git@example.com:a/b.git, https://example.com:8080/@ann",
        'max_tokens=4096, "input_tokens": 123456, "eos_token": "</s>", "js-tokens": "^4.0.0"',
        'getpass("Password: "), label = "Enter your password"',
        "The password is required. I forgot my password again. The key is to start early. My secret is patience.",
        "Ran 12 tests, pass: 1234, docker run -u 1000:1000 -p 8080:80, mysql -p -u root",
        "密码是什么？密码学很有趣。密钥长度为2048位，令牌桶算法，忘记密码了。",
        "commit 3fa9c1d27be04a6f8c5512e9d0b7a4c6e1f28d93, toolu_01A09q90qw90lq917835lq9, sk-learn-classification-2024",
        f"ssh-ed25519 AAAA{jumble(64)} ann, sha512-{jumble(86)}==, data:image/png;base64,{jumble(200)}",
    ],
)
def test_code_and_prose_about_secrets_stay(text):
    assert hide.text(text) == text


def test_json_is_masked_by_its_names_and_inside_its_strings():
    def message(token, password, key, pin):
        arguments = json.dumps({"command": f'echo "a"\n{token}', "env": {"password": password}})
        return {
            "arguments": arguments,
            "input": {"passcode": pin, token: 1, "argv": ["--password", password]},
            "env": [{"name": "DB_PASSWORD", "value": password}],
            "lines": key,
        }

    key = private_key().splitlines()
    hidden = hide.json_text(json.dumps(message(TOKEN, PASSWORD, key, 482193)) + "\n")
    assert hidden == json.dumps(message("[key]", "[key]", ["[key]"] + [""] * (len(key) - 1), "[key]")) + "\n"
    assert PASSWORD not in hide.json_text(f'{{"a": "password={PASSWORD}", "a": 1}}')


def test_attachments_and_signatures_stay_unless_what_was_signed_has_changed():
    blob = jumble(300) + "/AIza" + jumble(300)
    blocks = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": blob}},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{blob}"}},
        {"type": "thinking", "thinking": "Hm.", "signature": blob},
    ]
    assert hide.value(blocks) == blocks
    assert hide.value(blocks[2] | {"thinking": TOKEN}) == {"type": "thinking", "thinking": "[key]"}


PIECES = [TOKEN, PASSWORD, "password", "API_KEY", "://a:", "密码", "\ud800", *"=: \"'\\\n@,{}"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_message_stays_one_line_of_json(text):
    hidden = hide.json_text(json.dumps({"content": text, "arguments": json.dumps({"a": text})}))
    assert "\n" not in hidden and json.loads(json.loads(hidden)["arguments"])["a"].count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "unit",
    [
        "password=",
        'token="',
        "key:a",
        "密码",
        "mysql -p ",
        "hf_a.",
        "://a:b",
        "aB3/",
        "eyJ.",
        "sk-a-",
        "Cookie: ",
    ],
)
def test_time_grows_no_faster_than_the_text(unit):
    def seconds(size):
        text, started = "PRIVATE KEY " + unit * (size // len(unit)), time.process_time()
        hide.text(text)
        return time.process_time() - started

    assert seconds(160_000) < 24 * seconds(20_000) + 0.05
