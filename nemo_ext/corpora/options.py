"""A reader's options, from the strings of a command line or the values of a YAML file."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from nemo_ext.corpora import reader
from nemo_ext.errors import InputError

_CONFIG = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
OF_EVERY_CORPUS = {
    "morae": Literal["open_jtalk"],
    "dev_share": Annotated[float, Field(gt=0, lt=1)],
}


def parse_options(corpus: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of the reader, as the type that it declares. Paths come back absolute."""
    _source, *parameters = inspect.signature(reader(corpus), eval_str=True).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in parameters}
    types = {parameter.name: parameter.annotation for parameter in parameters} | OF_EVERY_CORPUS
    if unknown := [name for name in given if name not in types]:
        raise InputError(f"{corpus} has no option '{unknown[0]}'; it has: {', '.join(types)}")
    return defaults | {
        name: _parse(value, types[name], f"{corpus} option {name}") for name, value in given.items()
    }


def as_stored(value: Any) -> Any:
    """A parsed option or a path, as a report's JSON holds it."""
    return (
        os.fsencode(value).decode(errors="backslashreplace") if isinstance(value, Path) else value
    )


def _parse(given: Any, annotation: Any, place: str) -> Any:
    value = given
    if isinstance(given, str):
        if not given.strip():
            raise InputError(f"{place}: the value is empty")
        if any(get_origin(kind) is list for kind in (annotation, *get_args(annotation))):
            value = given.replace(",", " ").split()
    try:
        value = TypeAdapter(annotation, config=_CONFIG).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{place}: cannot be {given!r}. {error.errors()[0]['msg']}") from None
    if isinstance(value, Path):
        # Shells leave the ~ of `--option labels=~/x` as it is.
        value = value.expanduser().resolve()
        if not value.exists():
            raise InputError(f"{place}: no such file or folder: {value}")
    return value
