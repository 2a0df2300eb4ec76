from collections import Counter
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest

from nemo_ext.corpora import csj
from nemo_ext.corpora.utterance import Rejection
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

RAIN = ("雨", "アメ", "ア' メ")
CANDY = ("飴", "アメ", "ア メ")


def unit(start, end, *words, channel="L", mask=None):
    """Each word is its spelling, its pronunciation and its morae."""
    ipu = Element("IPU", Channel=channel, IPUStartTime=f"{start:09.3f}", IPUEndTime=f"{end:09.3f}")
    for spelling, pronunciation, morae in words:
        word = SubElement(SubElement(ipu, "LUW"), "SUW", OrthographicTranscription=spelling)
        word.set("PhoneticTranscription", pronunciation)
        trans = SubElement(word, "TransSUW", {mask: "1"} if mask else {})
        for mora in morae.split():
            accent = {"PerceivedAcc": "1"} if mora.endswith("'") else {}
            SubElement(trans, "Mora", accent, MoraEntity=mora.rstrip("'"))
    if not words:
        SubElement(ipu, "Noise")
    return ipu


def apart(*words):
    return [unit(2 * n, 2 * n + 1, word) for n, word in enumerate(words)]


def write_talk(root, units, talk="S01F0001", part="core"):
    element = Element("Talk", TalkID=talk, SpeakerID="7")
    for number, ipu in enumerate(units, 1):
        ipu.set("IPUID", f"{number:04}")
        element.append(ipu)
    for name in (f"{talk}-L", f"{talk}-R") if talk.startswith("D") else (talk,):
        write_tone(root / f"WAV/{part}/{name}.wav", seconds=4)
    return write(root / f"XML/BaseXML/{part}/{talk}.xml", tostring(element, "unicode"))


def outcomes(root, **options):
    rows = csj.read(root, **options)
    return [row.reason if isinstance(row, Rejection) else row.text for row in rows]


def labels(root):
    return [row.custom.get("morae") for row in csj.read(root)]


def test_the_lists_of_held_out_talks():
    evaluation, excluded = csj.held_out_talks()
    assert Counter(evaluation.values()) == {"eval1": 10, "eval2": 10, "eval3": 10}
    assert len(excluded - evaluation.keys()) == 6


def test_held_out_talks_never_reach_training(tmp_path):
    parts = {
        "core": ["S01F0001", "A01M0097", "A01M0056", "S05M0613"],
        "noncore": ["S01F0002", "S00F0019", "D03M0017"],
    }
    for part, talks in parts.items():
        for talk in talks:
            write_talk(tmp_path / "in", apart(RAIN), talk, part)
    result = prepared("csj", tmp_path / "in", tmp_path / "out")
    found = {
        split: [(u.talk, "morae" in u.custom) for u in result.utterances(split)]
        for split in result.report["splits"]
    }
    assert found == {
        "core": [("S01F0001", True)],
        "noncore": [("S01F0002", False)],
        "eval1": [("A01M0097", True)],
        "eval2": [("A01M0056", True)],
        "eval3": [("S00F0019", False)],
    }
    assert result.rejected == dict.fromkeys(
        ["S05M0613", "D03M0017"], "talk by an evaluation speaker"
    )


def test_morae_are_what_was_said_and_heard(tmp_path):
    words = [
        ("(F えー)", "(F エー<H>)", "エ ー φ"),
        ("今日", "(W キョ;キョー)", "キョ'"),
        ("", "", ""),
        ("早急", "(B ソーキュー;サッキュー)", "ソ オ キュ' ー"),
        ("を", "ヲ", "ヲ"),
    ]
    write_talk(tmp_path, [unit(0.25, 2, *words)])
    [row] = csj.read(tmp_path)
    assert (row.id, row.speaker, row.start, row.end) == ("S01F0001_0001", "csj-7", 0.25, 2)
    assert row.text == "えー今日早急を"
    assert row.custom["morae"] == ["エ", "エ", "キョ'", "ソ", "オ", "キュ'", "ウ", "オ"]


def test_flat_speech_is_labelled_only_in_an_annotated_talk(tmp_path):
    write_talk(tmp_path, apart(RAIN, CANDY))
    write_talk(tmp_path, apart(CANDY), "S01F0002")
    assert labels(tmp_path) == [["ア'", "メ"], ["ア", "メ"], None]


def test_doubtful_morae_cost_the_label_and_not_the_text(tmp_path):
    hum, stray = ("んー", "ンー", "ン ー"), ("の", "ーノ", "ー ノ")
    intended, unclosed = ("雨", "(W ア;アメ)", "ア' メ"), ("雨", "(W ア;アメ", "ア'")
    write_talk(tmp_path, apart(hum, stray, intended, unclosed, RAIN))
    assert labels(tmp_path) == [["ン", "ン"], None, None, None, ["ア'", "メ"]]


def test_morae_in_an_unknown_notation_are_refused(tmp_path):
    write_talk(tmp_path, apart(*[("今日", "キョー", "キョ' H")] * 10))
    with pytest.raises(InputError, match="most accent labels cannot be read"):
        labels(tmp_path)


@pytest.mark.parametrize("mask", ["TagMaskStart", "TagMaskMidst", "TagMaskEnd"])
def test_each_mask_attribute_drops_the_whole_utterance(tmp_path, mask):
    write_talk(tmp_path, [unit(0, 1, RAIN), unit(1.2, 2, RAIN, mask=mask), unit(3, 4, CANDY)])
    assert outcomes(tmp_path) == ["masked speech", "飴"]


def test_dropped_units_and_talks_are_counted(tmp_path):
    words = [("(R ××)", "(R ××)", ""), ("雨)", "アメ", "ア メ"), RAIN]
    write_talk(tmp_path, [*apart(*words), unit(8, 9)])
    write_talk(tmp_path, apart(RAIN), "S01F0002").unlink()
    write(tmp_path / "XML/BaseXML/core/._S01F0001.xml", "left by macOS")
    assert outcomes(tmp_path) == [
        "no speech",
        "masked speech",
        "malformed tags",
        "雨",
        "missing transcript",
    ]


def test_units_are_joined_as_in_kaldi(tmp_path):
    times = [(0, 4), (4.5, 10), (10.25, 12), (12.25, 13), (13.75, 14)]
    write_talk(tmp_path, [unit(start, end, RAIN) for start, end in times])
    assert [(u.start, u.end) for u in csj.read(tmp_path)] == [(0, 12), (12.25, 13), (13.75, 14)]
    assert outcomes(tmp_path, max_gap_seconds=1) == ["雨雨雨", "雨雨"]
    assert outcomes(tmp_path, target_seconds=0) == ["雨"] * 5


def test_a_word_spelled_across_a_pause_is_not_cut(tmp_path):
    write_talk(
        tmp_path, apart(("(A シー", "シー", "シ ー"), ("ディー;ＣＤ)", "ディー", "ディ' ー"))
    )
    assert [(u.text, u.start, u.end) for u in csj.read(tmp_path)] == [("ＣＤ", 0, 3)]


def test_each_side_of_a_dialogue_has_its_own_file_tags_and_labels(tmp_path):
    units = [
        unit(0, 1, ("(A シー", "シー", "シ' ー")),
        unit(0.5, 1, CANDY, channel="R"),
        unit(1.2, 2, ("ディー;ＣＤ)", "ディー", "ディ ー")),
        unit(1.3, 2, CANDY, channel="R"),
    ]
    write_talk(tmp_path, units, "D01F0002")
    assert [(u.id, u.audio.path.name, u.text, bool(u.custom)) for u in csj.read(tmp_path)] == [
        ("D01F0002-L_0001", "D01F0002-L.wav", "ＣＤ", True),
        ("D01F0002-R_0002", "D01F0002-R.wav", "飴", False),
        ("D01F0002-R_0004", "D01F0002-R.wav", "飴", False),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</Talk>", "", "no element found"),
        ("IPUEndTime", "End", "expected IPUEndTime on each IPU; found .*End"),
        ('Channel="L"', 'Channel="1"', "expected channel L or R"),
        ("IPU", "Unit", "expected a Talk of IPU elements"),
    ],
)
def test_other_xml_is_refused(tmp_path, old, new, message):
    path = write_talk(tmp_path, apart(RAIN))
    write(path, path.read_text("utf-8").replace(old, new))
    with pytest.raises(InputError, match=rf"S01F0001\.xml.*{message}"):
        outcomes(tmp_path)


def test_the_dvd_edition_is_refused(tmp_path):
    write(tmp_path / "dvd3/S01F0001/S01F0001.xml", "")
    with pytest.raises(InputError, match=r"expected the USB edition.*found dvd3"):
        outcomes(tmp_path)


def test_dev_talks_come_from_the_core_training_talks(tmp_path):
    for talk in ("S01F0001", "S01F0002", "S01F0003", "A01M0097", "S05M0613"):
        write_talk(tmp_path, apart(RAIN), talk)
    splits = [row.split for row in csj.read(tmp_path, dev_talks=2) if hasattr(row, "text")]
    assert Counter(splits) == {"eval1": 1, "dev": 2, "core": 1}
    with pytest.raises(InputError, match="fewer than the core's 3"):
        list(csj.read(tmp_path, dev_talks=3))


@pytest.mark.parametrize("is_external", [False, True])
def test_entities_neither_explode_nor_read_files(tmp_path, is_external):
    path = write_talk(tmp_path, apart(RAIN))
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    entities = (
        f'<!ENTITY e9 SYSTEM "{path}">' if is_external else f'<!ENTITY e0 "{"a" * 99}">{laughs}'
    )
    write(path, f"<!DOCTYPE Talk [{entities}]>{path.read_text('utf-8').replace('雨', '&e9;')}")
    with pytest.raises(InputError, match=r"not a CSJ transcript .*(amplification|external)"):
        outcomes(tmp_path)
