import pytest

from tests.publishing.runs import QUICK, Run, restricted_run


@pytest.fixture(scope="session")
def _open_run(fitted, toy_data, tmp_path_factory):
    learnt = "+data.test.fitted={corpus: synthetic, split: train, held_out: false}"
    run = Run(fitted.run.path, [*toy_data, *QUICK, learnt])
    run = run.copy(tmp_path_factory.mktemp("open") / "run")
    run.recipe().evaluate()
    return run


@pytest.fixture(scope="session")
def _restricted_run(toy_data, tmp_path_factory):
    return restricted_run(tmp_path_factory.mktemp("restricted"), toy_data)


@pytest.fixture
def open_run(_open_run, tmp_path):
    """The fitted model, all of whose data may be published."""
    return _open_run.copy(tmp_path / "run")


@pytest.fixture
def restricted(_restricted_run, tmp_path):
    return _restricted_run.copy(tmp_path / "restricted")
