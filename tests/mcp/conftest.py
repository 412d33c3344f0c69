import pytest

from tests.mcp.client import Client


@pytest.fixture
def connect(machines):
    clients = []

    def start(machine, name="test", roots=(), handshake=True, **options):
        clients.append(client := Client(machine, **options))
        client.roots = roots
        if handshake:
            client.initialize(name)
        return client

    yield start
    for client in clients:
        client.close()
