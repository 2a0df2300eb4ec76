"""A TEDx training set, cut from a folder of talks at their subtitles' cue times.

Japanese subtitles on a talk in another language look like any others. Curation by CER drops them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.console import log
from nemo_ext.corpora.subtitles import read_cues
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.corpora.videos import exclusions, find_recordings, list_files, video_id
from nemo_ext.errors import InputError

SPLIT = "train"

_LANGUAGE_TAG = re.compile(r"\.([a-z]{2,3})(?:-[\w-]+)?$")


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
    cues = read_cues(path) if path else []
    if not cues:
        yield Rejection(talk, SPLIT, reason or "no subtitles")
    for cue in cues:
        id_ = f"{talk}-{round(cue.start * 100):08d}-{round(cue.end * 100):08d}"
        if (problem := reason or cue.problem) or not recording:
            yield Rejection(id_, SPLIT, problem or "missing audio", cue.text)
        else:
            audio = AudioFile(recording)
            yield Utterance(id_, SPLIT, audio, cue.text, talk, talk, cue.start, cue.end)
