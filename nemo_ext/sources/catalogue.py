"""The entries of `manifests/sources/`: licence, credit and files of each source."""

from importlib import resources
from typing import Annotated, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, model_validator

from nemo_ext.errors import InputError


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class File(_Strict):
    path: str  # under the output folder, and under the base URL
    url: str | None = None  # for a file that is not under the base URL
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    n_bytes: int = 0  # roughly, for the disk-space check; 0 if unknown
    unpack_to: str | None = None  # the folder that the archive becomes
    keep: list[str] = ["*"]  # patterns of the members to unpack


class Shards(_Strict):
    """Numbered files. A size is an index and the first so many of them."""

    index: str  # a path with {size}
    path: str  # a path with {number}
    n_bytes: int
    sizes: dict[str, int]


class Download(_Strict):
    base_url: str | None = None
    files: list[File] = []
    shards: Shards | None = None
    folder: str = "."  # what the corpus's reader takes, under the output folder
    needs_consent: bool = False

    @model_validator(mode="after")
    def _every_file_has_an_address(self) -> Self:
        if not self.base_url and (self.shards or not all(file.url for file in self.files)):
            raise ValueError("a file needs its own url or a base_url")
        return self

    def url_of(self, file: File) -> str:
        return file.url or f"{self.base_url}/{file.path}"


class Source(_Strict):
    title: str
    version: str
    homepage: str  # empty for what has none
    credit: str
    licence: str
    terms: str
    commercial_use: Literal["yes", "no", "unknown"]
    publish_text: bool  # transcripts may be in a public repository
    publish_speakers: bool  # and so may speaker identifiers
    instructions: str  # how to get it by hand, ending in the expected layout
    unconfirmed: list[str] = []
    download: Download | None = None


SOURCES: dict[str, Source] = {
    entry.name.removesuffix(".yaml"): Source.model_validate(yaml.safe_load(entry.read_bytes()))
    for entry in sorted((resources.files("nemo_ext.manifests") / "sources").iterdir(), key=str)
    if entry.name.endswith(".yaml")
}


def source_of(name: str) -> Source:
    if name not in SOURCES:
        raise InputError(f"unknown source '{name}'; choose from {', '.join(SOURCES)}")
    return SOURCES[name]
