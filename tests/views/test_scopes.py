from tests.support import put


def test_in_takes_a_markdown_file_and_a_path_with_dots(mount):
    put(mount.point, "daily/today.md", "walrus\n")
    put(mount.point, "digest/Other.md", "walrus\n")
    assert mount.found("walrus", "in=daily%2Ftoday.md") == ["daily/today.md"]
    assert mount.found("walrus", "k=5", "in=digest%2Fother.md") == ["digest/Other.md"]
    assert mount.found("walrus", "in=.%2Fdaily") == ["daily/today.md"]
    assert "digest" not in mount.run("search", "walrus", "--in", mount / "daily").stdout


def test_a_folder_that_does_not_exist_is_named(mount):
    assert mount.reply("walrus", "in=dialy") == "Bad search: in=dialy names no folder or file in the vault\n"


def test_a_two_character_word_that_no_note_has_falls_back_to_its_characters(mount):
    put(mount.point, "daily/cat.md", "我的猫叫小白\n")
    assert mount.found("小猫") == ["daily/cat.md"]


def test_a_reply_behind_a_bulk_import_says_so_and_has_the_newest_write(mounts):
    mount = mounts()
    for n in range(6000):
        put(mount.source, f"resource/{n % 50}/{n}.md", " ".join(f"w{n}x{k}" for k in range(100)))
    mount.mount()
    put(mount.point, "daily/new.md", "pangolin\n")
    reply = mount.reply("pangolin")
    assert reply.startswith("> This reply may be incomplete")
    assert "daily/new.md#L1" in reply
