from threading import Thread

import pytest

from nemo_ext.sources import transfer
from tests.sources.mirror import Mirror


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(transfer, "RETRY_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "*")
    with Mirror() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()
