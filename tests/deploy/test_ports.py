import socket
import subprocess
import sys

import pytest

from deploy.local import ports
from deploy.local.ports import free_port


@pytest.fixture
def only(monkeypatch):
    return lambda port: monkeypatch.setattr(ports, "PORTS", range(port, port + 1))


def test_a_server_can_listen_on_the_port():
    port = free_port()
    with socket.create_server(("127.0.0.1", port)), socket.create_connection(("127.0.0.1", port)):
        assert port in ports.PORTS


def test_a_port_is_not_given_twice_though_nobody_listens_yet(only):
    only(free_port())
    with pytest.raises(RuntimeError, match="no port"):
        free_port()


def test_another_process_is_not_given_it_either(pytestconfig):
    code = f"from deploy.local import ports; ports.PORTS = [{free_port()}]; ports.free_port()"
    other = subprocess.run(
        [sys.executable, "-c", code], cwd=pytestconfig.rootpath, capture_output=True, check=False
    )
    assert b"no port" in other.stderr


def test_a_port_with_a_listener_is_passed_over(only):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        only(listener.getsockname()[1])
        with pytest.raises(RuntimeError, match="no port"):
            free_port()
