"""The TEDxJP-10K test set, as its `compose_tedxjp10k.py` writes it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nemo_ext.console import log
from nemo_ext.corpora.kaldi import read_folder
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.corpora.videos import VIDEO_ID
from nemo_ext.errors import InputError

N_UTTERANCES = 10_000

_FOLDER = "TEDxJP-10K_v1.1"
_ID = re.compile(rf"({VIDEO_ID})-\d{{8}}-\d{{8}}")  # video ids hold hyphens too


def read(source: Path) -> Iterator[Utterance | Rejection]:
    """`source` is the `TEDxJP-10K_v1.1` folder, or holds it."""
    folder = source / _FOLDER if (source / _FOLDER).is_dir() else source
    if not (folder / "segments").is_file():
        raise InputError(
            f"{folder}: expected what compose_tedxjp10k.py writes (segments, text, wavlist.txt "
            "and wav/); found no segments"
        )
    n_found = 0
    for row in read_folder(folder / "wavlist.txt", folder / "wav", "test"):
        if not (parts := _ID.fullmatch(row.id)):
            raise InputError(f"{folder}: expected ids like <video>-<start>-<end>; found '{row.id}'")
        if isinstance(row, Utterance):
            n_found += row.audio.path.is_file()
            row = replace(row, speaker=parts[1], talk=parts[1])
        yield row
    count = f"TEDxJP-10K: found {n_found:,} of {N_UTTERANCES:,} utterances"
    if n_found == N_UTTERANCES:
        log.info(count)
    else:
        log.warning(
            f"{count}. Deleted videos and edited subtitles drop rows; give this count with scores."
        )
