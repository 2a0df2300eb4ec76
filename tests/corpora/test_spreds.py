import pytest

from nemo_ext.corpora import spreds
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone


def clip(n):
    return f"ja-A-0001-S1_{n}_0"


def write_spreds(root, texts, encoding="utf-8"):
    folder = root / "ver1.3/ja/segmented"
    for n in range(len(texts)):
        write_tone(folder / f"WAVE/{clip(n)}.wav")
    rows = "".join(f"{clip(n)}.wav\t{text}\r\n" for n, text in enumerate(texts))
    return write(folder / "LABEL/A-0001.label", rows, encoding)


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("[<fil>/えー]、[<ack>/はい]", "えー、はい"),
        ("[<nam>/山田]と[<unk>/たぶん]", "山田とたぶん"),
        ("[<nos>]あ[<lgh>][<unk>]", "あ"),
        ("[<fil>/あの][３/さん]時[<ack>/ええ]", "あの３時ええ"),
        ("[>fil>/えー][<ack/はい][<nam/山田]", "えーはい山田"),
        ("[<nam>/[ＡＢ/えーびー]社]", "ＡＢ社"),
    ],
)
def test_tags(tagged, expected):
    assert spreds.strip_tags(tagged) == expected


def test_fillers_can_be_dropped(tmp_path):
    write_spreds(tmp_path, ["[<fil>/えー][<ack>/はい][>fil>/あの]どうぞ"])
    assert [u.text for u in spreds.read(tmp_path)] == ["えーはいあのどうぞ"]
    assert [u.text for u in spreds.read(tmp_path, keep_fillers=False)] == ["はいどうぞ"]


def test_every_row_and_clip_is_accounted_for(tmp_path):
    label = write_spreds(tmp_path / "in", ["始めます。", "[<nos>]", "[<new>/あ]"])
    write(label.with_name("more.label"), f"{clip(3)}.wav\tない\n\n壊れた行\n")
    write_tone(label.parents[1] / f"WAVE/{clip(4)}.wav")
    result = prepared("spreds", tmp_path / "in", tmp_path / "out")
    assert [(u.text, u.talk) for u in result.utterances("test")] == [("始めます。", "A-0001")]
    assert result.rejected == {
        clip(1): "no text",
        clip(2): "leftover markup",
        clip(3): "missing audio",
        clip(4): "missing transcript",
        "壊れた行": "malformed row",
    }


def test_whole_meetings_are_left_out(tmp_path):
    root = tmp_path / "segmented/download"
    write_spreds(root, ["はい"])
    for folder in ("mixed", "unsegmented"):
        write_tone(root / f"ver1.3/ja/{folder}/WAVE/A-0001.wav")
        write(root / f"ver1.3/ja/{folder}/LABEL/A-0001.label", "A-0001.wav\t全部\n")
    assert [u.id for u in spreds.read(root)] == [clip(0)]
    assert [u.id for u in spreds.read(root / "ver1.3/ja/segmented")] == [clip(0)]
    with pytest.raises(InputError, match="named 'segmented'; found 1 elsewhere"):
        list(spreds.read(root / "ver1.3/ja/mixed"))


def test_another_encoding_must_be_named(tmp_path):
    write_spreds(tmp_path, ["会議です"], "cp932")
    with pytest.raises(InputError, match="--encoding"):
        list(spreds.read(tmp_path))
    assert [u.text for u in spreds.read(tmp_path, encoding="cp932")] == ["会議です"]


@pytest.mark.parametrize("row", ["0.00\t1.00\tはい", f"{clip(0)}.wav\tはい\t備考"])
def test_other_columns_are_refused(tmp_path, row):
    write(write_spreds(tmp_path, ["はい"]), row)
    with pytest.raises(InputError, match=r"expected a WAV name.*starts with .*はい"):
        list(spreds.read(tmp_path))


def test_two_copies_are_refused(tmp_path):
    for copy in "ab":
        write_spreds(tmp_path / copy, ["はい"])
    with pytest.raises(InputError, match="each clip once"):
        list(spreds.read(tmp_path))
