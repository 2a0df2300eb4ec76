"""The members of a `.nemo` archive, read in time and memory that its size on disk bounds.

Nothing is unpacked, links are not followed, and no code in it can run.
"""

import gzip
import io
import os
import pickletools
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import yaml

from nemo_ext.errors import InputError, naming

if TYPE_CHECKING:
    from torch import Tensor

_GZIP_MAGIC = b"\x1f\x8b"
_MAX_MEMBERS = 256
_MAX_GROWTH = 4  # trained weights hardly compress, and few are shared between layers
_SPARE_BYTES = 2**24  # for text, which does compress
_MAX_YAML_DEPTH, _MAX_YAML_SCALAR = 32, 10_000
_MAX_PICKLE_BYTES, _MAX_TUPLES = 2**22, 50_000  # a tensor takes about five
# `weights_only` allows more, such as a bytearray of any size.
_STATE_DICT_NAME = re.compile(
    r"collections OrderedDict|torch \w+Storage|torch\._utils _rebuild_(tensor_v2|parameter)"
)


@contextmanager
def member(path: Path, name: str, max_mb: int | None = None) -> Iterator[IO[bytes]]:
    """The file called `name`, in any folder. An error in the block is taken for damage."""
    with path.open("rb") as raw, naming(path):
        if not (size := path.stat().st_size):
            raise InputError("the file is empty")
        source = _Unzipped(raw, size) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
        try:
            with tarfile.open(fileobj=source, mode="r:") as archive:
                files = (m for m in islice(archive, _MAX_MEMBERS) if m.isreg() and not m.issparse())
                found = next(m for m in files if Path(m.name).name == Path(name).name)
                if max_mb and found.size > max_mb * 10**6:
                    raise InputError(f"its {name} is over {max_mb} MB")
                content = archive.extractfile(found)
                assert content is not None
                # In a gzip stream, every seek backwards starts again from the beginning.
                yield content if source is raw else io.BytesIO(content.read())
        except InputError, ModuleNotFoundError:
            raise
        except Exception:  # tarfile, yaml and torch.load have no error type in common
            raise InputError("corrupt, or not a NeMo model") from None


def load_yaml(file: IO[bytes]) -> Any:
    """A few lines of aliases can stand for gigabytes. NeMo writes none."""
    text, depth = file.read(), 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise InputError("its config has YAML aliases, which are not read")
        if depth > _MAX_YAML_DEPTH or len(getattr(event, "value", "")) > _MAX_YAML_SCALAR:
            raise InputError("its config is nested too deeply, or has too long a value")
    return yaml.load(text, yaml.CSafeLoader)


def load_tensors(file: IO[bytes]) -> dict[str, Tensor]:
    """A state dict as `torch.save` writes it: an uncompressed zip, with one pickle."""
    import torch

    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as parts:
        [pickled] = (p for p in parts.infolist() if p.filename.lower().endswith("/data.pkl"))
        if sum(p.file_size for p in parts.infolist()) > size:
            raise _too_large()
        if pickled.file_size > _MAX_PICKLE_BYTES or not _is_state_dict(parts.read(pickled)):
            raise InputError("its weights hold more than tensors")
    file.seek(0)
    if file.read(4) != b"PK\x03\x04":  # torch would read what comes before the zip
        raise zipfile.BadZipFile
    file.seek(0)
    weights = torch.load(file, "cpu", weights_only=True)
    if sum(tensor.nbytes for tensor in weights.values()) > _MAX_GROWTH * size:  # with a stride of 0
        raise _too_large()
    return weights


def _is_state_dict(pickled: bytes) -> bool:
    """A tuple that is used twice, level upon level, takes exponential time to hash."""
    others, n_tuples, is_reusable = set(), 0, False
    for step, argument, _ in pickletools.genops(pickled):
        if step.name == "GLOBAL" and not _STATE_DICT_NAME.fullmatch(str(argument)):
            return False
        if step.name.endswith("PUT") and not is_reusable:
            others.add(argument)
        n_tuples += step.name.startswith("TUPLE")
        if n_tuples > _MAX_TUPLES or (step.name.endswith("GET") and argument in others):
            return False
        is_reusable = step.name in ("BINUNICODE", "GLOBAL", "REDUCE")
    return True


class _Unzipped(gzip.GzipFile):
    """Older NeMo versions gzip the archive."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        super().__init__(fileobj=file, mode="rb")
        self._limit = _MAX_GROWTH * size + _SPARE_BYTES

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() + (size or 0) > self._limit:
            raise _too_large()
        return super().read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if offset > self._limit:
            raise _too_large()
        return super().seek(offset, whence)


def _too_large() -> InputError:
    return InputError(f"it would unpack to over {_MAX_GROWTH} times its size, as no model does")
