import pytest

from nemo_ext.corpora import CORPORA
from nemo_ext.corpora.options import parse_options
from nemo_ext.errors import InputError


@pytest.mark.parametrize(
    ("corpus", "name", "given", "value"),
    [
        ("reazonspeech", "dev_fraction", "0.25", 0.25),
        ("reazonspeech", "size", None, None),
        ("synthetic", "train", "12", 12),
        ("spreds", "keep_fillers", "False", False),
        ("spreds", "keep_fillers", False, False),
        ("tedxjp20h", "exclude", "-a, b", ["-a", "b"]),
        ("tedxjp20h", "exclude", ["a"], ["a"]),
        ("list", "split", 2024, "2024"),
    ],
)
def test_values_take_the_declared_type(corpus, name, given, value):
    assert parse_options(corpus, {name: given})[name] == value


def test_paths_start_at_the_current_or_home_folder(tmp_path, monkeypatch):
    (tmp_path / "labels").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for given in ("labels", "~/labels"):
        assert parse_options("jsut", {"labels": given})["labels"] == tmp_path / "labels"


@pytest.mark.parametrize(
    ("corpus", "name", "given", "message"),
    [
        ("reazonspeech", "size", "huge", "option size: cannot be 'huge'.*'tiny', 'small'"),
        ("reazonspeech", "dev_fraction", "nan", "option dev_fraction: .*finite"),
        ("synthetic", "train", 1.5, "option train: cannot be 1.5"),
        ("spreds", "keep_fillers", "maybe", "option keep_fillers: .*boolean"),
        ("jsut", "labels", "no/such/folder", "option labels: no such file"),
        ("jsut", "labels", "", "option labels: the value is empty"),
        ("list", "spilt", "dev", "no option 'spilt'; it has: split, encoding"),
        (
            "commonvoice",
            "encoding",
            "shift_jis",
            "no option 'encoding'; it has: others, morae, dev_share",
        ),
    ],
)
def test_a_bad_option_is_named(corpus, name, given, message):
    with pytest.raises(InputError, match=message):
        parse_options(corpus, {name: given})


@pytest.mark.parametrize("corpus", CORPORA)
def test_every_default_is_a_valid_value(corpus):
    defaults = parse_options(corpus, {})
    assert parse_options(corpus, defaults) == defaults
