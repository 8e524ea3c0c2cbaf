import pytest

from tests.sync.bucket import Bucket
from tests.sync.machine import Machine


@pytest.fixture
def bucket():
    return Bucket()


@pytest.fixture
def machines(tmp_path, bucket):
    """Makes replicas of the vault in `bucket`."""
    made = []

    def make(name, **options):
        made.append(Machine(tmp_path / name, bucket, **options))
        return made[-1]

    yield make
    for machine in made:
        machine.kill()


@pytest.fixture
def laptop(machines):
    return machines("laptop")


@pytest.fixture
def server(machines):
    return machines("server")
