import random
from itertools import pairwise
from unicodedata import east_asian_width

import av
import pytest

from nemo_ext.engine.results import Segment, Token
from nemo_ext.engine.subtitles import cues, subtitles
from tests.support import write

WORDS = [
    "私は",
    "駅で",
    "コンピューター",
    "を",
    "買った",
    "、",
    "。",
    "「",
    "」",
    " New",
    " York",
    "ー",
]


def said(text, start=1.0, pace=0.16):
    times = (start + n * pace for n in range(len(text)))
    tokens = (Token(0, c, time, time + 0.08, 1.0) for c, time in zip(text, times, strict=True))
    return Segment(tuple(tokens), is_final=True)


def layout(*segments):
    return " | ".join("/".join(cue.lines) for cue in cues(segments))


def random_segments(rng):
    time = 0.0
    for _ in range(rng.randrange(5)):
        tokens = []
        for text in rng.choices([*WORDS, "あ" * 40, "x" * 40], k=rng.randint(1, 30)):
            time += rng.choices([0, 0.08, 0.4, 2, 20], [5, 5, 10, 1, 0.3])[0]
            tokens.append(Token(0, text, time, time + 0.08, 1.0))
        yield Segment(tuple(tokens[:1]), is_final=False)
        yield Segment(tuple(tokens), is_final=True)


def test_cues_obey_their_limits_never_overlap_and_lose_no_text():
    for seed in range(120):
        segments = list(random_segments(random.Random(seed)))
        found = list(cues(segments))
        lines = [line for cue in found for line in cue.lines]
        spoken = "".join(segment.text for segment in segments if segment.is_final)
        assert "".join(lines).replace(" ", "") == spoken.replace(" ", "")
        for line in lines:
            assert 0 < sum(1 + (east_asian_width(c) == "W") for c in line) <= 32
        for cue in found:
            assert len(cue.lines) in (1, 2)
            assert cue.start >= 0 and 0.299 < cue.end - cue.start < 7.001
        assert all(a.end <= b.start for a, b in pairwise(found))


@pytest.mark.parametrize(
    "expected",
    [
        "雨が降ってきたので、/傘を買って帰りました。",
        "駅前の新しい図書館に着いたら、 | 借りていた三冊の本を/受付の人に返してください。",
        "レオナルド・ダ・ヴィンチ・/インターナショナル空港です。",
        "先生は教室の前で/「静かにしなさい」と言った。",
        "はい。 | そうです。",
    ],
)
def test_text_breaks_where_a_reader_would(expected):
    assert layout(said(expected.replace(" | ", "").replace("/", ""))) == expected


def test_a_late_full_stop_or_comma_rejoins_its_sentence():
    assert layout(said("行きます"), said("。", 9), said("でも", 12), said("、まだ", 20)) == (
        "行きます。 | でも、 | まだ"
    )
    assert next(cues([said("行きます"), said("。", 9)])).end < 3


def test_words_are_not_shown_before_a_long_pause():
    tokens = said("それでは").tokens + said("始めます", 5).tokens
    assert layout(Segment(tokens, is_final=True)) == "それでは | 始めます"


@pytest.mark.parametrize(("kind", "shown"), [("srt", "a＜b＞&c--＞d"), ("vtt", "a<b>&c-->d")])
def test_ffmpeg_reads_the_files(tmp_path, kind, shown):
    segments = [said("雨が降ってきたので、傘を買って帰りました。"), said("a<b>&c-->d", 3725)]
    path = write(tmp_path / f"a.{kind}", "".join(subtitles(segments, kind)))
    with av.open(path) as file:
        packets = [packet for packet in file.demux() if packet.size]
        texts = [part.dialogue.decode() for packet in packets for part in packet.decode()]
        times = [(packet.pts, packet.pts + packet.duration) for packet in packets]
    assert texts == ["雨が降ってきたので、\n傘を買って帰りました。", shown]
    assert times == [(700, 4680), (3_724_700, 3_726_920)]


def test_silence_gives_a_valid_file_with_no_cues():
    assert "".join(subtitles([], "vtt")) == "WEBVTT\n\n"
    assert "".join(subtitles([], "srt")) == ""
