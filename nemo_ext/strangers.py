"""Check the JSON that comes in other people's folders."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, TypeAdapter, ValidationError

from nemo_ext.errors import InputError


def is_inside(path: str) -> bool:
    """Whether a path stays in the folder that it starts from."""
    return not (path.startswith("/") or ".." in PurePosixPath(path).parts or "\0" in path)


def _inside(path: str) -> str:
    if not is_inside(path):
        raise ValueError("the path leaves its folder")
    return path


InnerPath = Annotated[str, AfterValidator(_inside)]


def validated[T](shape: TypeAdapter[T], found: Any, complaint: str, strict: bool = False) -> T:
    try:
        return shape.validate_python(found, strict=strict or None)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(f"{complaint} ({place:.200}: {fault['msg']})") from None


def check_shape(path: Path, document: dict[str, Any], shape: type) -> dict[str, Any]:
    """For a document that is then used as it is, so nothing may need converting."""
    validated(TypeAdapter(shape), document, f"{path} is damaged", strict=True)
    return document
