import pytest

from tests.support import kikitori


@pytest.fixture(scope="session")
def exported(fitted, tmp_path_factory):
    """The folder that `kikitori export` writes by default. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("exported") / "model"
    assert kikitori("export", fitted.run.model, folder).exit_code == 0
    return folder
