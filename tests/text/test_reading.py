import pytest

from nemo_ext.text.reading import accented_morae, read_aloud


def test_each_phrase_has_its_own_nucleus():
    assert "".join(read_aloud("誕生日、雨が降る。")) == "タンジョ'オビア'メガフ'ル"


def test_an_accent_outside_its_phrase_is_no_label():
    with pytest.raises(ValueError, match="accent 3 lies outside アメ"):
        accented_morae([{"pron": "アメ", "mora_size": 2, "acc": 3, "chain_flag": -1}])


def test_text_too_long_for_open_jtalk_is_no_label():
    with pytest.raises(ValueError, match="too long"):
        read_aloud("あ" * 20_000)
