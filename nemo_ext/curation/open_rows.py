"""What may be told about a clip. A field that is not named here is never written."""

import gzip
import hashlib
import json
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nemo_ext.audio import AudioFile, open_bytes
from nemo_ext.corpora.cuts import Clip
from nemo_ext.sources.catalogue import source_of

# Their ids and file names are serial numbers, hashes or public video ids. Elsewhere a name may
# spell out the words (`hello.wav`) or the speakers (BTSJ's conversations are named after them).
_NEUTRAL_NAMES = ("commonvoice", "reazonspeech", "tedxjp10k", "tedxjp20h")
_TEXT_FIELDS = ("text", "reading", "morae")
_SPEAKER_FIELDS = ("speaker", "talk")
_MIN_DISTINCT_TEXTS = 50  # fewer could be found from their digest, by trying likely sentences
_AUDIO_PATH = re.compile(rb'"source": ?("[^"\\]*(?:\\.[^"\\]*)*")')


@dataclass(frozen=True)
class Disclosure:
    """What a corpus's terms let us publish."""

    text: bool
    speakers: bool
    names: bool  # ids and file names

    @classmethod
    def of(cls, kind: str) -> Self:
        source = source_of(kind)
        text, speakers = source.publish_text, source.publish_speakers
        return cls(text, speakers, names=(text and speakers) or kind in _NEUTRAL_NAMES)

    def split(self, clip: Clip, root: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A clip's public row, and the labels that are withheld. `root` is from `audio_root`."""
        utterance, row = clip.utterance, dict[str, Any]()
        if self.names:
            path = utterance.audio.path.as_posix().removeprefix(root)
            row = {"id": utterance.id, "audio": composed(path)}
        row |= {
            "tar_span": utterance.audio.span and list(utterance.audio.span),
            "audio_checksum": clip.checksum,
            "start": round(float(utterance.start), 6),
            "duration": round(float(clip.seconds), 6),
            "channel": utterance.channel,
        }
        own = {"text": utterance.text, "speaker": utterance.speaker, "talk": utterance.talk}
        labels, withheld = utterance.custom | own, dict[str, Any]()
        for keys, is_public in ((_TEXT_FIELDS, self.text), (_SPEAKER_FIELDS, self.speakers)):
            (row if is_public else withheld).update((key, labels.get(key)) for key in keys)
        return _given(row), _given(withheld)


class WithheldDigest:
    """One SHA-256 of all the labels that a set withholds, for a holder of the corpus to match."""

    def __init__(self) -> None:
        self._digest, self._texts = hashlib.sha256(), set[str]()
        self._first_audio: AudioFile | None = None

    def add(self, withheld: dict[str, Any], audio: AudioFile) -> None:
        if withheld:
            self._digest.update(json.dumps(withheld).encode())
            self._first_audio = self._first_audio or audio
            if len(self._texts) < _MIN_DISTINCT_TEXTS:
                self._texts.add(withheld.get("text", ""))

    def finish(self) -> str | None:
        """None if nothing is withheld. A small set's digest also takes in its first audio file.

        Only a holder of the corpus has those bytes, so nobody else can test a guess.
        """
        if not self._first_audio:
            return None
        if len(self._texts) >= _MIN_DISTINCT_TEXTS:
            return self._digest.hexdigest()
        with open_bytes(self._first_audio) as file:
            return hashlib.file_digest(file, self._digest.copy).hexdigest()


def audio_root(manifest: Path) -> str:
    """The deepest folder that holds all of a prepared split's audio, with a final slash.

    Unlike the folder that the user named, this is the same place in every copy of the corpus.
    """
    root: str | None = None
    with gzip.open(manifest) as lines:
        for line in lines:  # parsing whole cuts would take several times as long
            if found := _AUDIO_PATH.search(line):
                path = json.loads(found[1]).replace(os.sep, "/")
                root = path[: path.rfind("/") + 1] if root is None else root
                while not path.startswith(root):
                    root = root[: root.rfind("/", 0, -1) + 1]
    return root or ""


def composed(name: str) -> str:
    """macOS may store ガ in a file name as カ and a mark."""
    return unicodedata.normalize("NFC", name)


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
