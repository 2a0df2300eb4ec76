import pytest

from nemo_ext.corpora.jsut_label import parse_label, read_morae
from nemo_ext.errors import InputError
from tests.support import write


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("^ア]メガ#フ]ル$", "ア' メ ガ フ' ル"),
        ("^キョ]ーワ_コ[ーエン$", "キョ' オ ワ コ オ エ ン"),
        ("^ス[キー]ジョー$", "ス キ イ' ジョ オ"),
        ("^ホ[ン]ヤ$", "ホ ン' ヤ"),
        ("^ハ[ナヲ#ツ[ヅル$", "ハ ナ オ ツ ズ ル"),
        ("^ナ]ニ?_ト#キ[ク?$", "ナ' ニ ト キ ク"),
    ],
)
def test_only_falls_become_accents(label, expected):
    assert parse_label(label) == expected.split()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("BASIC5000_0001: ^あ]め$", "BASIC5000_0001: .* not a katakana"),
        ("BASIC5000_0001: ^ア]メガ #フ]ル$", r"between \^ and \$"),
        ("<html>", "expected entries"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    write(tmp_path / "e2e_symbol/katakana.yaml", content)
    with pytest.raises(InputError, match=rf"katakana\.yaml.*{message}"):
        read_morae(tmp_path)


def test_counts_in_the_real_labels(shared_data):
    sentences = read_morae(shared_data / "jsut-label")
    morae = [mora for sentence in sentences.values() for mora in sentence]
    assert (len(sentences), len(morae)) == (5000, 170_068)
    assert sum(mora.endswith("'") for mora in morae) == 23_723
    assert not set("".join(morae)) & set("ーヲヂヅ")
