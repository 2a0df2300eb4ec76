"""Tofugu and WaniKani's vocabulary recordings: single words by two speakers, not told apart."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.text.morae import to_katakana

SPLIT = "train"

_NAME = re.compile("(?P<word>.+)【(?P<reading>[ぁ-ゖァ-ヴー〜]+)】")
_AFFIX_MARK = "〜"


def read(source: Path) -> Iterator[Utterance | Rejection]:
    """`source`, or `tofugu` in it, is the repository. File names are the only transcripts."""
    folder = source / "tofugu" if (source / "tofugu").is_dir() else source
    # Not lib/ogg, which lacks about 900 of the words. macOS may store ガ as カ and a mark.
    clips = {
        unicodedata.normalize("NFC", path.stem): path for path in folder.glob("lib/mp3/[!.]*.mp3")
    }
    if not clips:
        raise InputError(f"{source}: expected lib/mp3/<word>【<reading>】.mp3; found no such file")
    for name, path in sorted(clips.items()):
        if match := _NAME.fullmatch(name):
            word, reading = (part.replace(_AFFIX_MARK, "") for part in match.groups())
            custom = {"reading": to_katakana(reading)}
            yield Utterance(name, SPLIT, AudioFile(path), word, custom=custom)
        else:
            yield Rejection(name, SPLIT, "malformed name", "expected <word>【<kana>】.mp3")
