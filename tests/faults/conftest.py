import pytest

from tests.faults.rig import Rig
from tests.support.server import Server


@pytest.fixture
def start_rig(tmp_path, upstream):
    """Starts a `serve` that the test may break."""
    servers = []

    def start(**env):
        servers.append(Server(tmp_path / "data", HIVE_PRIVATE_HOSTS="127.0.0.1", **env).start())
        return Rig(servers[-1], upstream)

    yield start
    for server in servers:
        server.kill()
        print(server.log[-8000:])


@pytest.fixture
def rig(start_rig):
    return start_rig()
