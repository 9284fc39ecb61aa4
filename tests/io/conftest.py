import socket

import pytest


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Nothing here may reach a real archive, whatever goes wrong."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"tried to reach {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")
