"""A test set's TT posteriors, less what fusion would prune. Whole, an hour would take 1 GB."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from nemo_ext.errors import InputError
from nemo_ext.files import atomic_path
from nemo_ext.fusion.posterior import Posterior

_PRUNED = -1e4  # a log probability outside any beam, on which arithmetic stays finite
_MARGIN = 1e-3  # so that rounding cannot drop a label on the edge of the beam


class PrunedPosteriors(Mapping[str, Posterior]):
    """By clip id."""

    def __init__(self) -> None:
        self._labels: Sequence[str] = []
        self._kept: dict[str, tuple[NDArray[Any], NDArray[Any]]] = {}  # flat places, and values

    def add(self, id_: str, posterior: Posterior, beam: float) -> None:
        scores, self._labels = posterior.log_probs, posterior.labels
        places = np.flatnonzero(scores >= scores.max(1, keepdims=True) - beam - _MARGIN)
        self._kept[id_] = places, scores.ravel()[places]

    def write(self, path: Path) -> None:
        places, values = zip(*self._kept.values(), strict=True)
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(
                file,
                labels=list(self._labels),
                ids=list(self._kept),
                ends=np.cumsum([*map(len, places)]),
                places=np.concatenate(places),
                values=np.concatenate(values),
            )

    @classmethod
    def read(cls, path: Path) -> Self:
        found = cls()
        try:
            with np.load(path) as saved:
                parts = (np.split(saved[key], saved["ends"][:-1]) for key in ("places", "values"))
                found._kept = dict(
                    zip(saved["ids"].tolist(), zip(*parts, strict=True), strict=True)
                )
                found._labels = saved["labels"].tolist()
        except BadZipFile, EOFError, KeyError, ValueError:
            raise InputError(f"{path} is damaged. Delete it, and evaluate again.") from None
        return found

    def __getitem__(self, id_: str) -> Posterior:
        (places, values), width = self._kept[id_], len(self._labels) + 1
        n_frames = places[-1] // width + 1 if len(places) else 0  # every frame keeps its best
        scores = np.full((n_frames, width), _PRUNED, np.float32)
        scores.flat[places] = values
        return Posterior(scores, self._labels)

    def __iter__(self) -> Iterator[str]:
        return iter(self._kept)

    def __len__(self) -> int:
        return len(self._kept)
