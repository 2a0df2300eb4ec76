"""A TEDx training set, cut from a folder of talks at their subtitles' cue times.

Japanese subtitles on a talk in another language look like any others. Curation by CER drops them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.console import log
from nemo_ext.corpora.subtitles import Cue, Subtitles, read_subtitles
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.corpora.videos import exclusions, find_recordings, list_files, video_id
from nemo_ext.errors import InputError

SPLIT = "train"

_LANGUAGE_TAG = re.compile(r"\.([a-z]{2,3})(?:-[\w-]+)?$")
_CREDIT = re.compile(
    r"(?:翻訳者?|字幕|校正者?|文字起こし|書き起こし|Translator|Transcriber|Reviewer)\s*[:：].*"
)
_LANGUAGE_NOTE = re.compile(r"[(（][^()（）]{1,8}語で?[)）]")  # （英語） before a translation
_ASIDE = re.compile(r"[(（][^()（）]*[)）]|[\[［][^\[\]［］]*[\]］]|【[^【】]*】")
_BRACKET = re.compile(r"[()（）\[\]［］【】]")
_MUSIC = re.compile("[♩♪♫♬]+[~～〜]*")
_JAPANESE = re.compile("[ぁ-ゖァ-ヺ一-鿿ｦ-ﾝ]")


def read(
    source: Path, exclude: list[str] | None = None, keep_test_talks: bool = False
) -> Iterator[Utterance | Rejection]:
    """`source` holds `<id>.<audio or video>` with `<id>.ja.vtt`, `<id>.vtt` or the same as SRT.

    TEDxJP-10K's talks are left out, and so are the video ids in `exclude`: use it for re-uploads
    of those talks and for other talks by their speakers.
    """
    excluded = exclusions(exclude or (), keep_test_talks)
    recordings, subtitles = find_recordings(source), _find_subtitles(source)
    if not subtitles:
        raise InputError(
            f"{source}: expected talks with subtitles named <id>.ja.vtt, <id>.vtt or <id>.srt; "
            f"found {len(recordings)} recordings and no such subtitles"
        )
    if not keep_test_talks and (unnamed := [name for name in subtitles if not video_id(name)]):
        log.warning(
            f"{len(unnamed)} talks, such as '{unnamed[0]}', are not named by YouTube video id, "
            "so they may be in TEDxJP-10K unnoticed"
        )
    for name in sorted(recordings.keys() | subtitles.keys()):
        # Anywhere in the name, since downloaders and people add titles in many ways.
        reason = next((why for video, why in excluded.items() if video in name), None)
        yield from _read_talk(name, recordings.get(name), subtitles.get(name), reason)


def _find_subtitles(folder: Path) -> dict[str, Path]:
    """By the stem of their recording. Tagged Japanese comes before untagged, and VTT before SRT."""
    tagged, untagged = {}, {}
    for path in list_files(folder, (".srt", ".vtt")):
        if not (tag := _LANGUAGE_TAG.search(path.stem)):
            untagged[path.stem] = path
        elif tag[1] in ("ja", "jp", "jpn"):
            tagged[path.stem[: tag.start()]] = path
    return untagged | tagged


def _read_talk(
    name: str, recording: Path | None, path: Path | None, reason: str | None
) -> Iterator[Utterance | Rejection]:
    talk = video_id(name) or name
    subtitles = read_subtitles(path) if path else None
    if not subtitles or not subtitles.cues:
        yield Rejection(talk, SPLIT, reason or "no subtitles")
        return
    for cue in subtitles.cues:
        id_ = f"{talk}-{round(cue.start * 100):08d}-{round(cue.end * 100):08d}"
        text = _spoken_text(cue)
        problem = reason or _problem(subtitles, cue, text)
        if problem or not recording:
            yield Rejection(id_, SPLIT, problem or "missing audio", " ".join(cue.lines))
        else:
            yield Utterance(id_, SPLIT, AudioFile(recording), text, talk, talk, cue.start, cue.end)


def _spoken_text(cue: Cue) -> str:
    text, n_removed = " ".join(_CREDIT.sub("", line) for line in cue.lines), 1
    while n_removed:  # asides nest
        text, n_removed = _ASIDE.subn("", text)
    return " ".join(_MUSIC.sub("", text).split())


def _problem(subtitles: Subtitles, cue: Cue, text: str) -> str | None:
    if subtitles.is_automatic:
        return "automatic captions"
    if not (subtitles.language or "ja").lower().startswith("ja"):
        return "not Japanese"
    if any(map(_LANGUAGE_NOTE.search, cue.lines)):
        return "not Japanese"
    if not any(map(str.isalnum, text)):
        return "not speech"
    if _BRACKET.search(text):
        return "unclosed bracket"  # part of an aside that runs over several cues
    if any(map(str.isalpha, text)) and not _JAPANESE.search(text):
        return "not Japanese"
    return None
