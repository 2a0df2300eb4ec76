"""A fingerprint of all that a preparation reads, from files' sizes and times."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nemo_ext.corpora import MADE_ON_THE_SPOT, MAKING_VERSION, reader
from nemo_ext.corpora.options import OF_EVERY_CORPUS
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, tree_state

# These read files outside their source: listed audio, or labels found beside it.
_READ_ELSEWHERE = ("jsut", "kaldi", "lhotse", "list", "msr86k", "nemo")
# Often a whole recipe's folder, whose logs change all the time. Its audio is watched row by row.
_NOT_WALKED = "audio_root"


class Inputs:
    """Make it before reading, so that a file that changes during a long run counts as changed."""

    def __init__(self, corpus: str, source: Path, out: Path, options: Mapping[str, Any]) -> None:
        if corpus not in MADE_ON_THE_SPOT and not source.exists():
            raise InputError(f"{source}: no such file or folder")
        self._corpus, self._source, self._out, self._options = corpus, source, out, options
        self._trees = None if corpus in MADE_ON_THE_SPOT else self._tree_states()
        self._rows = 0

    def rows(self) -> Iterable[Utterance | Rejection]:
        """The reader's rows. The files that they point to are noted as they pass."""
        own = {name: value for name, value in self._options.items() if name not in OF_EVERY_CORPUS}
        rows = reader(self._corpus)(self._source.resolve(), **own)
        return self._noted(rows) if self._corpus in _READ_ELSEWHERE else rows

    def fingerprint(self) -> str:
        trees = self._trees or self._tree_states()
        if self._corpus in MADE_ON_THE_SPOT:
            trees = [*trees, MAKING_VERSION]
        return fingerprint(self._corpus, self._options, self._source.resolve(), trees, self._rows)

    def _tree_states(self) -> list[int]:
        named = [v for k, v in self._options.items() if isinstance(v, Path) and k != _NOT_WALKED]
        return [tree_state(path, skip=self._out) for path in (self._source, *named)]

    def _noted(self, rows: Iterable[Utterance | Rejection]) -> Iterator[Utterance | Rejection]:
        for row in rows:
            state = _file_state(row.audio.path) if isinstance(row, Utterance) else None
            self._rows = zlib.crc32(f"{row!a} {state}".encode(), self._rows)
            yield row


def fingerprint_now(corpus: str, source: Path, out: Path, options: Mapping[str, Any]) -> str:
    """What a preparation would record. It opens no audio."""
    inputs = Inputs(corpus, source, out, options)
    if corpus in _READ_ELSEWHERE:
        deque(inputs.rows(), maxlen=0)
    return inputs.fingerprint()


def _file_state(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None  # the row is rejected, until its file appears
    return stat.st_size, stat.st_mtime_ns
