"""The read speech of the PJS singing corpus: 100 phoneme-balanced sentences by one man."""

from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_table

SPLIT = "train"
AUDIO = "PJS_corpus_ver1.1"
# The Voice Actress Corpus's script. PJS's own .txt files describe the songs' key and tempo.
SENTENCES = "balance_sentences.txt"


def read(source: Path) -> Iterator[Utterance | Rejection]:
    """`source` holds the unpacked archive and the script."""
    if missing := [name for name in (SENTENCES, AUDIO) if not (source / name).exists()]:
        raise InputError(f"{source}: expected {SENTENCES} and {AUDIO}/; found no {missing[0]}")
    for row in read_table(source / SENTENCES, ("sentence_id", "sentence", "yomi")):
        number, reading = row.cells["sentence_id"], row.cells["yomi"]
        name = f"pjs{number}"
        if row.surplus or not number.isdecimal() or not reading:
            yield Rejection(name, SPLIT, "malformed row", f"{SENTENCES}, line {row.line}")
            continue
        yield Utterance(
            id=name,
            split=SPLIT,
            audio=AudioFile(source / AUDIO / name / f"{name}_speech.wav"),
            text=row.cells["sentence"],
            speaker="pjs",
            custom={"reading": reading},
        )
