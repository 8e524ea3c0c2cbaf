import pytest

from remefs.notes.masks import PATTERNS, Mask

MASK = Mask(PATTERNS)
VALUES = {
    "[phone]": "415-555-0132|(415) 555-0132|415.555.0132|4155550132|555-0132|+1 415 555 0132|+44 20 7946 0958"
    "|020 7946 0958|13812345678|138 1234 5678|+86 138-1234-5678|010-12345678",
    "[email]": "ann@example.com|ann.lee+shop@mail.example.co.uk|12345@example.cn",
    "[key]": "sk-dummy0dummy0dummy0dummy|AKIADUMMYDUMMYDUMMY0|ghp_dummy0dummy0dummy0dummy"
    "|eyJkdW1teSI6ImR1bW15In0.eyJkdW1teSI6MX0.ZHVtbXlkdW1teQ",
}


@pytest.mark.parametrize("around", ["{}", "Use {}.", "(**{}**)", "请用{}联系", "- {}, then", '"a":"{}"'])
def test_a_value_is_hidden_wherever_it_stands(around):
    for stand_in, values in VALUES.items():
        for value in values.split("|"):
            assert MASK(around.format(value)) == around.format(stand_in)


@pytest.mark.parametrize("before", ["line\\n", "\\u662f", "Tel.", "home/"])
@pytest.mark.parametrize("value", ["415-555-0132", "13812345678", "sk-dummy0dummy0dummy0dummy"])
def test_a_value_is_hidden_straight_after_an_escape_or_a_mark(before, value):
    assert MASK(before + value) in (f"{before}[phone]", f"{before}[key]")


@pytest.mark.parametrize(
    "line",
    [
        "password: {}",
        "**Password:** {}",
        "**Password**: `{}`",
        "DB_PASSWORD={}",
        "api_key:: {}",
        '{{"token": "{}"}}',
        "The password is {}",
        "密码是{}。",
        "密码是：{}，好",
        "postgres://ann:{}@db/shop",
    ],
)
@pytest.mark.parametrize("secret", ["hunter22", "p@ss.w0rd:1"])
def test_a_secret_is_known_by_its_label(line, secret):
    assert MASK(line.format(secret)) == line.format("[key]")


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-10 10:30, 10.03.2024, 20240310, 2019-2024 and 2024-03-10T06:46:08.870178+08:00",
        "version 1.2.3, react@18.2.0, 10.0.19045.3803 on 192.168.100.200",
        "## daily/a.md#L100-L2000 · 1,200 tokens",
        "order 8231, order 4155550132, Order #4155550132, ORD-555-0132, 112-3456789-1234567, 订单号13812345678",
        "100-2000 ms, 500-1000 users, $1,234,567.89, pi is 3.14155550132",
        "the password is wrong, and a token is a word",
        "pk_customer_orders_by_region, hf_hub_download_timeout, task-management-system-2024",
        "src/main/java/com/example/s3/service/CustomerAccountServiceImplementation.java",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "https://example.com:8080/a",
    ],
)
def test_dates_versions_line_numbers_and_order_numbers_are_left_alone(text):
    assert MASK(text) == text


def test_only_the_chosen_kinds_and_patterns_are_hidden():
    assert Mask(["email"], [r"CUST-\d+", "x*"])("a@b.org 555-0132 CUST-12") == "[email] 555-0132 [masked]"
    assert not Mask()


def test_the_marks_of_a_diff_neither_hide_a_value_nor_make_one():
    diff = "-555-0132\n+2024-03-10 ok\n+ann@example.com\n ID 7\n"
    assert Mask(PATTERNS, [r"^ID \d"]).in_diff(diff) == "-[phone]\n+2024-03-10 ok\n+[email]\n [masked]\n"


@pytest.mark.parametrize(
    "unit",
    ["a", "1", "1 ", "a.", "a@", "aB-", "eyJ-", "sk-", "://a:", "token is ", "-----BEGIN PRIVATE KEY----- ", "A\\n"],
)
def test_a_long_run_of_near_misses_does_not_hang(unit):
    """Work that grew with the square of the length would outlast the test's timeout."""
    assert MASK(unit * (200_000 // len(unit)) + "\n\n# end").endswith("# end")
