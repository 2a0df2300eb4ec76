"""MSR-86K, Japanese. Its layout is known only from a third-party loader, so keys are options."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson

from nemo_ext.audio import AudioFile
from nemo_ext.console import log
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.corpora.videos import exclusions, find_recordings, video_id
from nemo_ext.errors import InputError

SPLIT = "train"


def read(
    source: Path,
    audio_root: Path | None = None,
    exclude: list[str] | None = None,
    keep_test_talks: bool = False,
    recordings_key: str = "audios",
    recording_id_key: str = "aid",
    url_key: str = "url",
    segments_key: str = "segments",
    segment_id_key: str = "sid",
    start_key: str = "begin_time",
    end_key: str = "end_time",
    text_key: str = "text_tn",
) -> Iterator[Utterance | Rejection]:
    """`source` is the JSON document, or a folder that holds it.

    Each recording is a file named after its id or its video, anywhere under `audio_root` (by
    default the document's folder). TEDxJP-10K's videos are left out, as are those in `exclude`.
    """
    document = _find_document(source)
    excluded = exclusions(exclude or (), keep_test_talks)
    files = find_recordings((audio_root or document.parent).resolve())
    files = {video_id(stem) or stem: path for stem, path in sorted(files.items())} | files
    seconds = lost_seconds = 0.0
    for number, item in enumerate(_items(document, recordings_key), 1):
        place = f"{document}, recording {number}"
        name = str(_get(item, place, recording_id_key=recording_id_key))
        talk = video_id(str(item.get(url_key))) or video_id(name)
        if not talk and not item.get(url_key) and not keep_test_talks:
            raise InputError(
                f"{place}: expected a video URL under '{url_key}', to keep TEDxJP-10K's talks out; "
                f"found the keys {', '.join(item)}. Name another with --option url_key=KEY"
            )
        talk = talk or name
        path = files.get(name) or files.get(talk)
        segments = _get(item, place, segments_key=segments_key)
        if not isinstance(segments, list):
            raise InputError(
                f"{place}: expected a list in '{segments_key}'; found {segments!r:.80}"
            )
        for segment in segments:
            id_ = str(_get(segment, place, segment_id_key=segment_id_key))
            id_ = id_ if id_.startswith(name) else f"{name}-{id_}"
            start = _seconds(_get(segment, place, start_key=start_key), place)
            end = _seconds(_get(segment, place, end_key=end_key), place)
            text = str(_get(segment, place, text_key=text_key) or "")
            if talk in excluded:
                yield Rejection(id_, SPLIT, excluded[talk])
                continue
            seconds += max(end - start, 0)
            if path:
                yield Utterance(id_, SPLIT, AudioFile(path), text, talk=talk, start=start, end=end)
            else:
                lost_seconds += max(end - start, 0)
                yield Rejection(id_, SPLIT, "missing audio", f"no file named {name} or {talk}")
    log.info(f"MSR-86K: {lost_seconds / 3600:.2f} of {seconds / 3600:.2f} h lost to missing audio")


def _find_document(source: Path) -> Path:
    if not source.is_dir():
        return source
    # yt-dlp leaves an .info.json beside each download.
    found = sorted(p.name for p in source.glob("[!.]*.json") if not p.name.endswith(".info.json"))
    if len(found) != 1:
        raise InputError(
            f"{source}: expected one JSON document; found {', '.join(found) or 'none'}. "
            "Give the path of the Japanese one"
        )
    return source / found[0]


def _items(document: Path, key: str) -> Iterator[Any]:
    """One recording at a time: the document as a whole would take gigabytes."""
    with document.open("rb") as file:
        opening, n_items = file.read(80).decode(errors="replace"), 0
        file.seek(0)
        try:
            for item in ijson.items(file, f"{key}.item", use_float=True):
                n_items += 1
                yield item
        except (ijson.JSONError, UnicodeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{document}: not one valid JSON document ({cause})") from None
    if not n_items:
        raise InputError(
            f"{document}: expected a list of recordings under '{key}'; the file starts with "
            f"{opening!r}. Name another key with --option recordings_key=KEY"
        )


def _get(record: Any, place: str, **key_by_option: str) -> Any:
    [(option, key)] = key_by_option.items()
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with '{key}'; found {record!r:.80}")
    if key not in record:
        raise InputError(
            f"{place}: expected the key '{key}'; found {', '.join(record) or 'none'}. "
            f"Name another with --option {option}=KEY"
        )
    return record[key]


def _seconds(value: Any, place: str) -> float:
    try:
        seconds = float(value)
    except TypeError, ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise InputError(f"{place}: expected a time in seconds; found {value!r:.80}")
    return seconds
