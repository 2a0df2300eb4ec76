import pytest

from nemo_ext.fusion.build import cached_lexicon
from nemo_ext.fusion.lexicon import Lexicon
from tests.fusion.small import unidic_csv
from tests.support import write


@pytest.fixture(scope="session")
def unidic(tmp_path_factory):
    return write(tmp_path_factory.mktemp("unidic") / "lex.csv", unidic_csv())


@pytest.fixture(scope="session")
def folders(unidic, tmp_path_factory):
    """By `combine_accents`."""
    root = tmp_path_factory.mktemp("lexicons")
    return {combine: cached_lexicon(unidic, root, combine) for combine in (False, True)}


@pytest.fixture(scope="session")
def paper(folders):
    return Lexicon.load(folders[False], unknown_words=False)


@pytest.fixture(scope="session")
def combining(folders):
    return Lexicon.load(folders[True], unknown_words=False)


@pytest.fixture(scope="session")
def extended(folders):
    return Lexicon.load(folders[True])
