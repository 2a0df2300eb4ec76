from contextlib import ExitStack

import numpy as np
import pytest

from nemo_ext.server.examiner import Examiner
from tests.server.fake_assessor import FakeAssessor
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
def assessor():
    return FakeAssessor()


@pytest.fixture
def serve(assessor, capfd):
    """Starts a server, which must end with every slot free and no error escaping a route."""

    def start(model=None, examiner=None, **options):
        if examiner is None:
            examiner = Examiner(lambda: assessor)
            examiner.warm()
            assessor.calls.clear()
        return stack.enter_context(running(model, examiner=examiner, **options))

    with ExitStack() as stack:
        yield start
    assert "Exception in ASGI" not in capfd.readouterr().err


@pytest.fixture
def start(serve, recognizer):
    """The same, with a model that transcribes."""
    return lambda model=recognizer, **options: serve(model, Examiner(FakeAssessor), **options)
