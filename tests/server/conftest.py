from contextlib import ExitStack

import numpy as np
import pytest

from tests.server.harness import heard, running


@pytest.fixture(scope="session")
def clips(fitted_clips):
    return [samples for _, samples in fitted_clips]


@pytest.fixture(scope="session")
def alone(recognizer, clips):
    """The text of each clip, decoded with no server."""
    texts = [recognizer.transcribe(heard(samples)).text for samples in clips]
    assert all(texts) and len(set(texts)) == len(texts)  # or a mix-up would not show
    return texts


@pytest.fixture(scope="session")
def speech(clips):
    """Ten minutes."""
    return np.resize(np.concatenate(clips), 600 * 16_000)


@pytest.fixture(scope="module")
def server(recognizer):
    with running(recognizer) as client:
        yield client


@pytest.fixture
def start(recognizer, capfd):
    """Starts a server, which must end with every slot free and no error escaping a route."""
    with ExitStack() as stack:
        yield lambda model=recognizer, **options: stack.enter_context(running(model, **options))
    assert "Exception in ASGI" not in capfd.readouterr().err
