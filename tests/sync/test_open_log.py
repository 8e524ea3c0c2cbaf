import pytest

from tests.sync.machine import settle


@pytest.mark.parametrize("mode", ["a", "r+"])
@pytest.mark.slow
def test_a_log_held_open_in_the_source_folder_loses_no_line_and_holds_up_no_other_file(laptop, server, mode):
    laptop.write("log.md", "# Log\n- old\n\n")
    settle(laptop, server)
    with (server.root / "log.md").open(mode, 1) as log:
        log.seek(0, 2)
        log.write("- step 1\n")
        laptop.write("log.md", "# Log\n- new\n\n")
        laptop.write("other.md", "Tea\n")
        laptop.sync()
        server.sync()
        assert server.read("other.md") == "Tea\n"
        log.write("- step 2\n")
    settle(server, laptop)
    assert laptop.read("log.md") == server.read("log.md") == "# Log\n- new\n\n- step 1\n- step 2\n"
