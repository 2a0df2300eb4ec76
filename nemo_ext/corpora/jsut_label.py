"""The jsut-label annotations of basic5000: accented morae and corrected text."""

import re
from pathlib import Path
from reprlib import repr as brief  # YAML's aliases can make a small file print gigabytes
from typing import Any

import yaml

from nemo_ext.errors import InputError
from nemo_ext.text.morae import NUCLEUS, parse_morae

# Not the .lab files, which give a flat phrase the accent type of its last mora.
ACCENTS = Path("e2e_symbol/katakana.yaml")
TEXTS = Path("text_kana/basic5000.yaml")

_SENTENCE = re.compile(r"\^(.+)\$")
# A fall follows the nucleus. Rises, phrase boundaries and pauses are not accents.
_MARKS = str.maketrans("]", NUCLEUS, "[#_?")


def parse_label(label: str) -> list[str]:
    """^ア]メガ#フ]ル$ gives ア' メ ガ フ' ル."""
    if not (sentence := _SENTENCE.fullmatch(label)):
        raise ValueError(f"expected katakana between ^ and $, found {label!r}")
    return parse_morae(sentence[1].translate(_MARKS))


def read_morae(folder: Path) -> dict[str, list[str]]:
    morae = {}
    for name, label in _read_mapping(folder / ACCENTS).items():
        try:
            morae[name] = parse_label(label if isinstance(label, str) else brief(label))
        except ValueError as error:
            raise InputError(f"{folder / ACCENTS}, {name}: {error}") from None
    return morae


def read_texts(folder: Path, level: int) -> dict[str, str]:
    texts, key = {}, f"text_level{level}"
    for name, levels in _read_mapping(folder / TEXTS).items():
        if not isinstance(levels, dict) or not isinstance(levels.get(key), str):
            raise InputError(f"{folder / TEXTS}, {name}: expected {key}, found {brief(levels)}")
        texts[name] = levels[key]
    return texts


def _read_mapping(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; 'labels' should name a copy of jsut-label")
    try:
        document = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected entries by sentence id, found {brief(document)}")
    return document
