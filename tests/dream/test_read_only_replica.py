"""A replica that cannot dream does not keep the others from it."""

import pytest

from remefs.errors import RemefsError
from remefs.vault.home import Home
from tests.dream.dreaming import SOMEONE
from tests.opened import OpenVault


def test_a_read_only_replica_does_not_bid_to_be_the_dreamer(services, tmp_path, request):
    (tmp_path / "bucket").mkdir()
    options = {"capture": "manual", "dream": "off", "remote": str(tmp_path / "bucket")}
    services("reader", **options).close()
    (home := Home(tmp_path / "reader")).acquire()
    reader = OpenVault(home, {"embeddings": "off"} | options, read_only=True)
    request.addfinalizer(reader.close)
    with pytest.raises(RemefsError, match="the vault is read-only"):
        reader.dream_scheduler.run(SOMEONE)
    assert not list(reader.home.root.glob(".remefs/dream/dreamer/*"))
    assert not services("writer", **options).dream_scheduler.run(SOMEONE).paused
