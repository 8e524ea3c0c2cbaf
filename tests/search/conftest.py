import pytest

from remefs.config.settings import CONFIG_FILE
from tests.search.asking import fill


@pytest.fixture
def vault(services, tmp_path):
    """Opens a service on these notes and settings."""

    def open_vault(notes, config="", **options):
        fill(tmp_path / "vault", {**notes, CONFIG_FILE: config})
        return services(**options)

    return open_vault
