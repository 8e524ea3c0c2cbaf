import pytest

from remefs.spaces import Space
from remefs.vault.access import Access
from tests.spaces import test_lifecycle
from tests.spaces.test_lifecycle import ANA, BEN, SHARED, Shop
from tests.support import put, remefs

pytestmark = pytest.mark.slow
shop = test_lifecycle.shop


def test_nothing_is_left_of_an_erased_space(shop):
    shop.hears("shop/zebulon", "I live in Vexmoor.")
    shop.space("shop/zebulon").query_memory("Vexmoor")
    others = shop.files(ANA), shop.files(BEN)
    remefs("erase", "--space", "shop/zebulon", "--yes", "--vault", shop.root)
    assert shop.holding("vexmoor") == shop.holding("zebulon") == []
    assert (shop.files(ANA), shop.files(BEN)) == others


def test_erasing_a_transcript_takes_what_derives_from_it_in_that_space_alone(shop):
    shop.memory.write_memory([{"role": "user", "content": SHARED}], session="a")
    shop.memory.compact_memory()
    others = shop.files(BEN), shop.files("digest"), shop.files("daily")
    ledger = shop.files(ANA)[".remefs/dream/seen.txt"]
    shop.call("erase", path="session/a.jsonl", space=["shop", "ana"])
    assert shop.holding("quokzarn") == []
    assert not any(b"peanuts" in data for data in shop.files(ANA).values())
    assert shop.files(ANA)[".remefs/dream/seen.txt"] != ledger
    assert (shop.files(BEN), shop.files("digest"), shop.files("daily")) == others
    anas = shop.files(ANA)
    shop.call("erase", path="session/a.jsonl")
    assert (shop.files(ANA), shop.files(BEN)) == (anas, others[0])


def test_a_phrase_goes_from_one_space_or_from_all(shop):
    bens = shop.files(BEN)
    shop.call("erase", text="peanuts", space=["shop", "ana"])
    assert not any(b"peanuts" in data for data in shop.files(ANA).values())
    assert shop.files(BEN) == bens
    shop.call("erase", text="peanuts")
    assert shop.holding("peanuts") == []
    shop.space("shop/ben").compact_memory()
    assert sum(data.count(b"Graz") for p, data in shop.files(f"{BEN}/digest").items()) == sum(
        data.count(b"Graz") for path, data in bens.items() if path.startswith("digest")
    )


def test_a_phrase_renames_a_space_that_it_names_and_breaks_no_other(shop):
    shop.hears("shop/zebulon", "I like open spaces.", "My format is A4.")
    marker = shop.files(ANA)[".remefs/space.json"]
    for phrase in ("zebulon", "format", "spaces"):
        shop.call("erase", text=phrase)
    assert shop.holding("zebulon") == []
    assert shop.files(ANA)[".remefs/space.json"] == marker
    assert len(shop.call("spaces")["spaces"]) == 4


@pytest.mark.parametrize("reused", [False, True])
def test_an_erase_reaches_what_was_deleted_under_an_old_name(shop, reused):
    shop.space("shop/ana").write_memory("The gate code is vexmoor.", path="resource/gate.md")
    shop.call("spaces")
    (shop.root / ANA / "resource/gate.md").unlink()
    shop.call("move_space", old=["shop", "ana"], new=["shop", "anna"])
    shop.call("move_space", old=["shop", "anna"], new=["annie"])
    if reused:
        shop.hears("shop/ana", "I live in Oslo.")
    newcomer = shop.files(ANA)
    shop.call("erase", space=["annie"])
    assert shop.holding("quokzarn") == shop.holding("vexmoor") == []
    assert shop.files(ANA) == newcomer


def test_what_rose_from_a_project_goes_with_it(shop):
    for top in ("spaces/app/session", "session/risen/app"):
        put(shop.root, f"{top}/a.jsonl", '{"role": "user", "content": "I live in Vexmoor."}\n')
    shop.memory.compact_memory()
    assert any(b"Vexmoor" in data for data in shop.files("digest").values())
    shop.call("erase", space=["app"])
    assert shop.holding("vexmoor") == []


def test_a_spaces_state_syncs_and_its_erase_reaches_the_bucket_and_the_other_machine(tmp_path, s3_bucket):
    laptop = Shop(tmp_path / "laptop", remote=s3_bucket.url)
    with laptop.memory:
        laptop.hears("zebulon", SHARED, "I live in Vexmoor.")
        laptop.hears("ben", SHARED)
        laptop.call("sync")
        server = Shop(tmp_path / "server", remote=s3_bucket.url)
        with server.memory:
            server.call("sync")
            assert server.files("spaces") == laptop.files("spaces")
            assert "Nothing new" in server.call("capture", Access(space=Space.named("ben")))
            assert server.files("spaces/ben/daily") == laptop.files("spaces/ben/daily")
            server.space("zebulon").query_memory("Vexmoor")
            bens = server.files("spaces/ben")
            laptop.call("erase", space=["zebulon"])
            server.call("sync")
            assert server.files("spaces/ben") == bens
            assert server.holding("vexmoor") == server.holding("zebulon") == []
    assert not [key for key in s3_bucket.keys() if "zebulon" in key or b"Vexmoor" in s3_bucket.get(key)]  # noqa: SIM118


def test_an_erase_drops_the_searches_of_only_the_spaces_that_it_concerns(shop):
    def logs(**erase):
        for name in ("ana", "ben"):
            shop.space(f"shop/{name}").query_memory(f"peanuts {name}wug")
        shop.call("erase", **erase)
        return [name for name in ("ana", "ben") if shop.holding(f"{name}wug")]

    for path in ("resource/policy.md", "daily/2026-01-01.md"):
        shop.space("shop").write_memory("Returns are free.", path=path)
    assert logs(path="daily/2026-01-01.md", space=["shop"]) == ["ana", "ben"]
    assert logs(text="Quokzarn", space=["shop", "ana"]) == ["ben"]
    assert logs(path="resource/policy.md", space=["shop"]) == []
    assert logs(path="session/a.jsonl", space=["shop", "ana"]) == ["ben"]
    assert logs(text="Graz") == []
