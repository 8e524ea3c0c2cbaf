"""An erase removes what its author was shown and what derives from that. Anything else stays."""

import random

import pytest

from remefs.journal.erase.spans import ByteSpan, from_the_first, still_to_cut, without
from tests.support import put
from tests.sync.machine import Machine, settle

pytestmark = pytest.mark.slow

PIN = "The PIN is 4821.\n"


def kept_anywhere(words, *machines):
    return any(words.encode() in data for machine in machines for data in machine.history())


def test_a_folder_that_joins_later_keeps_its_own_files_and_lines(tmp_path, machines, laptop):
    laptop.write("notes/thesis.md", "# Thesis\nOurs.\n")
    laptop.write("bank.md", PIN)
    laptop.sync()
    laptop.erase("notes")
    laptop.erase(text="4821")
    laptop.sync()
    theirs = {"notes/thesis.md": b"# Thesis\nTheirs.\n", "bus.md": b"Take bus 4821.\n"}
    for path, data in theirs.items():
        put(tmp_path / "joiner", path, data)
    assert settle(machines("joiner"), laptop) == theirs | {"bank.md": b""}


def test_a_file_that_an_offline_replica_makes_in_an_erased_folder_stays(laptop, server):
    laptop.write("daily/monday.md", "Dentist.\n")
    settle(laptop, server)
    laptop.erase("daily")
    laptop.sync()
    server.write("daily/next-week.md", "Plumber.\n")
    assert settle(server, laptop) == {"daily/next-week.md": b"Plumber.\n"}
    assert not kept_anywhere("Dentist", laptop, server)


def test_words_that_are_written_again_outlast_a_lost_journal(laptop, server):
    laptop.write("clients.md", "Marta Silva owes us money.\n")
    settle(laptop, server)
    laptop.erase(text="Marta Silva")
    settle(laptop, server)
    laptop.append("clients.md", "Marta Silva is our new client.\n")
    laptop.sync()
    laptop.lose_journal()
    assert settle(laptop, server) == {"clients.md": b"Marta Silva is our new client.\n"}


@pytest.mark.parametrize("sent", [False, True], ids=["unsent", "sent while the eraser was offline"])
@pytest.mark.parametrize(
    ("theirs", "left"),
    [
        (f"Tea.\n{PIN}Cake.\nBus 4821 is late.\n", "Tea.\nCake.\nBus 4821 is late.\n"),
        (f"Cake.\nTea.\nMilk.\n{PIN}", "Cake.\nTea.\nMilk.\n"),
        ("Tea.\nFor the front door, 4821 does it.\nCake.\n", "Tea.\nCake.\n"),
        ("Tea.\nThe PIN is in the safe.\nCake.\n", "Tea.\nThe PIN is in the safe.\nCake.\n"),
        ("\ufeffTea.\r\nThe PIN is 4821.\r\nCake.\r\n茶\r\n", "\ufeffTea.\r\nCake.\r\n茶\r\n"),
        ("Tea.\nCake.\nBus 4821 leaves at noon on Fridays.\n", "Tea.\nCake.\nBus 4821 leaves at noon on Fridays.\n"),
    ],
    ids=["appended", "moved", "reworded", "edited away", "saved on Windows", "deleted, and the words used anew"],
)
@pytest.mark.slow
def test_an_offline_replica_loses_its_copy_of_a_line_and_keeps_its_new_ones(laptop, server, theirs, left, sent):
    laptop.write("a.md", f"Tea.\n{PIN}Cake.\n")
    settle(laptop, server)
    server.write("a.md", theirs)
    if sent:
        server.sync()
    laptop.erase(text="4821")
    laptop.sync()
    if sent:
        assert laptop.read("a.md") == left
    assert settle(server, laptop) == {"a.md": left.encode()}
    assert not kept_anywhere("is 4821", laptop, server) and not kept_anywhere("4821 does", laptop, server)


@pytest.mark.parametrize(
    ("phrase", "wrapped"), [("Zorvath Quill", "We met Zorvath\nQuill.\n"), ("北京朝阳区", "她住在北京\n朝阳区。\n")]
)
def test_an_erased_line_that_was_wrapped_inside_the_phrase_goes(laptop, server, phrase, wrapped):
    laptop.write("a.md", f"Tea.\n{wrapped.replace(chr(10), ' ').strip()}\n")
    settle(laptop, server)
    laptop.erase(text=phrase)
    laptop.sync()
    server.write("a.md", f"Tea.\n{wrapped}")
    assert settle(server, laptop) == {"a.md": b"Tea.\n"}


@pytest.mark.parametrize("what", [{"path": "log.md"}, {"text": "Plimsoll"}], ids=["path", "text"])
@pytest.mark.slow
def test_erased_lines_go_from_a_long_note_that_a_formatter_rewrote(laptop, server, what):
    laptop.write("log.md", text := "".join(f"- Plimsoll entry e{n}\n- keep k{n}\n" for n in range(1500)))
    settle(laptop, server)
    laptop.erase(**what)
    laptop.sync()
    server.write("log.md", text.replace("- ", "* ") + "New.\n")
    left = "".join(f"* keep k{n}\n" for n in range(1500)) if "text" in what else ""
    assert settle(server, laptop) == {"log.md": f"{left}New.\n".encode()}


@pytest.mark.parametrize("whole_file", [False, True], ids=["cut and pasted", "renamed unseen"])
@pytest.mark.parametrize("what", [{"path": "a.md"}, {"text": "4821"}], ids=["path", "text"])
def test_an_erased_line_that_was_moved_to_another_file_goes(laptop, server, what, whole_file):
    laptop.write("a.md", PIN)
    laptop.write("b.md", "Tea.\n")
    settle(laptop, server)
    laptop.erase(**what)
    laptop.sync()
    server.remove("a.md") if whole_file else server.write("a.md", "Empty.\n")
    server.append("c.md" if whole_file else "b.md", f"{PIN}Cake.\n")
    assert b"Cake" in b"".join(settle(server, laptop).values())
    assert not kept_anywhere("4821", laptop, server)


def test_a_new_file_that_shares_lines_with_an_erased_one_outlasts_a_lost_journal(laptop, server):
    laptop.write("lists/old.md", "# Shopping\n- milk\n- eggs\n")
    settle(laptop, server)
    laptop.erase("lists")
    laptop.sync()
    server.lose_journal()
    server.write("mine.md", mine := "# Shopping\n- milk\n- tofu\n")
    assert settle(server, laptop) == {"mine.md": mine.encode()}


def test_what_was_appended_to_an_erased_file_stays_under_its_name(laptop, server):
    laptop.write("diary.md", "# Diary\n\nI was at the clinic.\n")
    laptop.write("photo.png", b"\x89PNG one")
    settle(laptop, server)
    laptop.erase("diary.md")
    laptop.erase("photo.png")
    laptop.sync()
    server.append("diary.md", "\nBought bread.\n")
    server.write("photo.png", b"\x89PNG one, cropped")
    assert settle(server, laptop) == {"diary.md": b"\nBought bread.\n"}
    assert not kept_anywhere("clinic", laptop, server) and not kept_anywhere("PNG", laptop, server)


@pytest.mark.parametrize("loses_journal", [False, True])
@pytest.mark.parametrize("what", [{"path": "bank.md"}, {"text": "4821"}], ids=["path", "text"])
def test_erased_lines_go_from_a_file_that_was_renamed_and_edited_offline(laptop, server, what, loses_journal):
    laptop.write("bank.md", PIN)
    settle(laptop, server)
    laptop.erase(**what)
    laptop.sync()
    server.rename("bank.md", "money.md")
    server.write("money.md", f"Rent is due.\n{PIN}")
    if loses_journal:
        server.lose_journal()
    assert settle(server, laptop)["money.md"] == b"Rent is due.\n"
    assert not kept_anywhere("4821", laptop, server)


def test_an_erase_reaches_the_bucket_even_if_the_journal_is_lost_first(laptop, server):
    laptop.write("a.md", f"Tea.\n{PIN}")
    settle(laptop, server)
    laptop.erase(text="4821")
    laptop.lose_journal()
    assert settle(laptop, server) == {"a.md": b"Tea.\n"}
    assert not kept_anywhere("4821", laptop, server)


def test_two_erases_of_one_line_that_did_not_know_of_each_other_both_hold(laptop, server):
    laptop.write("export.json", '{"a": "alpha one", "b": "stays", "c": "gamma three"}\n')
    settle(laptop, server)
    laptop.erase(text="alpha")
    server.erase(text="gamma")
    assert settle(laptop, server) == {"export.json": b'{"a": "", "b": "stays", "c": ""}\n'}


def test_a_line_that_is_appended_after_a_crash_in_an_erase_stays(laptop, monkeypatch):
    laptop.write("a.md", f"Tea.\n{PIN}")
    with monkeypatch.context() as patch:
        patch.setattr(laptop.archive.eraser.applier, "finish", lambda: None)
        laptop.erase(text="4821")
    laptop.kill()
    with (laptop.root / "a.md").open("a") as file:
        file.write("Bus 4821 is late.\n")
    laptop.start()
    assert settle(laptop) == {"a.md": b"Tea.\nBus 4821 is late.\n"}
    assert not kept_anywhere("PIN", laptop)


def test_another_tools_edit_of_a_plain_file_from_before_the_erase_keeps_only_what_is_new(bucket, laptop):
    laptop.write("a.md", f"Tea.\n{PIN}")
    laptop.sync()
    laptop.erase(text="4821")
    bucket.put("a.md", f"Tea.\n{PIN}Cake.\n".encode())
    assert settle(laptop) == {"a.md": b"Tea.\nCake.\n"}
    assert not kept_anywhere("4821", laptop)


def test_a_vault_that_is_merged_in_keeps_its_own_words(tmp_path, laptop):
    laptop.write("a.md", PIN)
    laptop.erase(text="4821")
    laptop.sync()
    other = Machine(tmp_path / "other", type(laptop.line.bucket)())
    other.write("b.md", PIN)
    other.sync()
    other.line.bucket = laptop.line.bucket
    other.sync(adopt=True)
    assert settle(other, laptop) == {"a.md": b"", "b.md": PIN.encode()}
    other.kill()


def test_cuts_give_the_same_bytes_in_any_order_and_can_be_counted_from_the_first():
    chance = random.Random(0)
    data = bytes(range(40))

    def some(size, texts):
        places = sorted(chance.sample(range(size + 1), 2 * chance.randint(0, min(3, size // 2))))
        return tuple(ByteSpan(a, b, chance.choice(texts)) for a, b in zip(places[::2], places[1::2], strict=True))

    for _ in range(500):
        one, other = some(40, [b"", b"xy"]), some(40, [b"", b"xy"])
        both = [without(without(data, a), still_to_cut(a, b)) for a, b in ((one, other), (other, one))]
        assert both[0] == both[1]
        assert not any(set(data[start:end]) & set(both[0]) for start, end, _ in one + other)
        left = without(data, first := some(40, [b""]))
        later = some(len(left), [b"", b"z"])
        assert without(left, still_to_cut(first, from_the_first(first, later))) == without(left, later)
