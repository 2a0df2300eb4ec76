"""An array for each clip, computed once and kept beside its shard.

<shards>/<name>/recording.000000.safetensors   by clip id; the name stands for how they were made
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nemo_ext.audio import AudioError
from nemo_ext.console import Progress
from nemo_ext.curation.shards import ShardClip, ShardSet
from nemo_ext.files import atomic_path, locked

SIDECAR_VERSION = 1


@dataclass(frozen=True)
class Sidecar:
    name: str

    def read(self, clip: ShardClip) -> NDArray[Any]:
        path = self._path(clip.tar)
        try:
            return _open(path).get_tensor(clip.id)
        except (OSError, SafetensorError) as error:
            raise AudioError(f"{path}: cannot read {clip.id}; delete the file ({error})") from None

    def write(
        self, shards: ShardSet, compute: Callable[[list[ShardClip]], Iterable[NDArray[Any]]]
    ) -> None:
        """Those that are missing, shard by shard. Ranks that meet here take turns."""
        with Progress(f"{self.name} of {shards.folder.name}", shards.n_clips) as progress:
            for number, size in enumerate(shards.sizes):
                path = self._path(shards.tar(number))
                with locked(path):
                    if path.exists():
                        progress.advance(size)
                        continue
                    clips, arrays = shards.shard(number), {}
                    for clip, array in zip(clips, compute(clips), strict=True):
                        arrays[clip.id] = array
                        progress.advance()
                    with atomic_path(path) as partial:
                        partial.write_bytes(save(arrays))

    def _path(self, tar: Path) -> Path:
        return tar.parents[1] / f"{self.name}.v{SIDECAR_VERSION}" / f"{tar.stem}.safetensors"


@lru_cache(maxsize=256)
def _open(path: Path) -> Any:
    return safe_open(path, "numpy")
