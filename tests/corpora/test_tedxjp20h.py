import pytest

from nemo_ext.corpora import tedxjp20h
from nemo_ext.corpora.tedxjp20h import read
from nemo_ext.corpora.videos import tedxjp10k_videos
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

VIDEO = "AbC-dEf_123"


def talk(folder, *cues, name=VIDEO, suffix=".ja.vtt", language="ja"):
    blocks = [f"WEBVTT\nKind: captions\nLanguage: {language}", "NOTE 注"]
    blocks += [f"00:00:0{n}.000 --> 00:00:0{n}.900 line:0\n{cue}" for n, cue in enumerate(cues)]
    write(folder / f"{name}{suffix}", "\n\n".join(blocks))
    write(folder / f"{name}.webm", "")


def outcomes(folder, **options):
    return [getattr(row, "reason", None) or row.text for row in read(folder, **options)]


def test_a_talk_is_cut_at_its_cues(tmp_path):
    name = f"Why ver.2 [{VIDEO}]"
    write_tone(tmp_path / "audio" / f"{name}.flac", seconds=3, rate=44_100, channels=2)
    srt = "\ufeff1\n00:00:00,500 --> 00:00:01,250\n雨が\n降る。\n\n2\n0:00:02,0 --> 0:00:03,0\n3つ"
    write(tmp_path / f"{name}.srt", srt.replace("\n", "\r\n"))
    found = prepared("tedxjp20h", tmp_path, tmp_path / "out").utterances("train")
    assert [(u.id, u.talk, u.start, u.end, u.text) for u in found] == [
        (f"{VIDEO}-00000050-00000125", VIDEO, 0.5, 1.25, "雨が 降る。"),
        (f"{VIDEO}-00000200-00000300", VIDEO, 2.0, 3.0, "3つ"),
    ]


@pytest.mark.parametrize(
    ("cue", "outcome"),
    [
        ("「２つ」、あります！", "「２つ」、あります！"),
        ("翻訳: Taro Yamada\n校正: Hanako Sato", "not speech"),
        ("字幕：山田\nこんにちは", "こんにちは"),
        ("（拍手）", "not speech"),
        ("♪～", "not speech"),
        ("そう(笑)です［が］（会場（笑））♪", "そうです"),
        ("（英語）ありがとう", "not Japanese"),
        ("Thank you.", "not Japanese"),
        ("（ここで動画が", "unclosed bracket"),
        ("<v 山田><i>Q&amp;A</i>の\u200b<ruby>話<rt>はなし</rt></ruby>", "Q&Aの話"),
    ],
)
def test_only_spoken_japanese_is_kept(tmp_path, cue, outcome):
    talk(tmp_path, cue)
    assert outcomes(tmp_path) == [outcome]


@pytest.mark.parametrize(
    "cues", [(" \n雨<00:00:00.500><c>が</c>", "雪"), ("雨が", "雨が\n降る", "降る\n夜", "夜")]
)
def test_automatic_captions_are_rejected(tmp_path, cues):
    talk(tmp_path, *cues)
    assert outcomes(tmp_path) == ["automatic captions"] * len(cues)


def test_subtitles_in_other_languages_are_not_used(tmp_path):
    talk(tmp_path, "下雨", suffix=".zh-TW.vtt")
    talk(tmp_path, "下雨", suffix=".vtt", language="zh")
    assert outcomes(tmp_path) == ["not Japanese"]
    talk(tmp_path, "雨")
    assert outcomes(tmp_path) == ["雨"]


def test_no_test_talk_is_kept_under_any_name(tmp_path):
    for n, video in enumerate(sorted(tedxjp10k_videos())):
        talk(tmp_path, "雨", name=("{}", "Title [{}]", "Title-{}")[n % 3].format(video))
    assert outcomes(tmp_path) == ["talk is in TEDxJP-10K"] * 273
    assert outcomes(tmp_path, keep_test_talks=True) == ["雨"] * 273


def test_re_uploads_can_be_excluded(tmp_path):
    talk(tmp_path, "雨")
    assert outcomes(tmp_path, exclude=[f"https://youtu.be/{VIDEO}?t=1"]) == ["excluded talk"]
    with pytest.raises(InputError, match="not a YouTube video id"):
        outcomes(tmp_path, exclude=["AbC"])


def test_a_talk_that_cannot_be_checked_gets_a_warning(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(tedxjp20h.log, "warning", warnings.append)
    talk(tmp_path, "雨", name="keynote")
    assert outcomes(tmp_path) == ["雨"]
    assert "'keynote'" in warnings[0]


def test_half_a_pair_is_counted(tmp_path):
    talk(tmp_path, "雨")
    (tmp_path / f"{VIDEO}.webm").rename(tmp_path / "zzzzzzzzzzz.webm")
    assert outcomes(tmp_path) == ["missing audio", "no subtitles"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "", "1 recordings and no such subtitles"),
        ("a.srt", "1\n1.5 --> 2\n雨", "line 2: expected times"),
        ("copy/a.wav", "", "have one name"),
    ],
)
def test_errors_say_what_was_found(tmp_path, name, text, message):
    write(tmp_path / "a.wav", "")
    write(tmp_path / name, text)
    with pytest.raises(InputError, match=message):
        outcomes(tmp_path)
