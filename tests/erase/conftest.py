from tests.sync.conftest import bucket, laptop, machines, server  # noqa: F401
