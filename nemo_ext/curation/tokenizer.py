"""Train the SentencePiece tokenizer, and report what it cannot write."""

import io
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import sentencepiece

from nemo_ext import settings
from nemo_ext.console import log
from nemo_ext.curation.shards import ShardSet
from nemo_ext.errors import InputError
from nemo_ext.files import atomic_path, read_document, write_document, write_text
from nemo_ext.text.vocabulary import Vocabulary

REPORT_VERSION = 1
REPORT = "coverage.json"
MODEL = "tokenizer.model"

# When there are more characters than pieces, this share of the pieces goes to characters.
_MAX_CHARACTER_SHARE = 0.9
_N_RESERVED_PIECES = 2  # <unk> and the space
_N_CHARACTERS_SHOWN = 20
# No piece may span these places: NeMo's config would resolve ${ and take ??? for a missing value.
_BREAKS = re.compile(r"\n|(?<=\$)(?=\{)|(?<=\?\?)(?=\?)")


def train(sets: Mapping[str, ShardSet], config: settings.Tokenizer) -> bytes:
    """A SentencePiece model."""
    characters = sum((Counter(shards.characters) for shards in sets.values()), Counter[str]())
    characters.pop(" ", None)
    room = config.vocab_size - _N_RESERVED_PIECES
    n_kept = len(characters) if len(characters) <= room else int(room * _MAX_CHARACTER_SHARE)
    alphabet = {character for character, _ in characters.most_common(n_kept)}

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=_training_text(sets, alphabet, config.max_sentences),
        model_writer=model,
        model_type=config.type,
        vocab_size=config.vocab_size,
        hard_vocab_limit=False,  # a small corpus may not have that many pieces to offer
        max_sentencepiece_length=config.max_piece_length,
        character_coverage=1.0,
        normalization_rule_name="identity",  # the text is normalised already, and keeps its case
        add_dummy_prefix=False,  # Japanese has no word to mark the start of
        split_digits=True,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    return model.getvalue()


def save(model: bytes, sets: Mapping[str, ShardSet], folder: Path, inputs: str) -> None:
    """Write the three files that NeMo expects, and last the report of what `sets` lose."""
    vocabulary = Vocabulary(model)
    coverage = {name: _coverage(shards, vocabulary) for name, shards in sets.items()}
    (folder / REPORT).unlink(missing_ok=True)
    _write_for_nemo(vocabulary, folder)
    report = {"inputs": inputs, "pieces": len(vocabulary), "sets": coverage}
    write_document(folder / REPORT, REPORT_VERSION, report)
    log.info(f"Wrote a tokenizer of {len(vocabulary)} pieces to {folder}")


def write_stand_in(folder: Path, n_pieces: int) -> Path:
    """A tokenizer of arbitrary kanji, to size a model before there is any text."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(chr(0x20000 + n) for n in range(n_pieces - 1)),
        model_writer=model,
        model_type="char",
        vocab_size=n_pieces,
        character_coverage=1.0,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    _write_for_nemo(Vocabulary(model.getvalue()), folder)
    return folder


def _write_for_nemo(vocabulary: Vocabulary, folder: Path) -> None:
    with atomic_path(folder / MODEL) as partial:
        partial.write_bytes(vocabulary.model)
    write_text(folder / "tokenizer.vocab", "".join(f"{p}\t{s}\n" for p, s in vocabulary.scores()))
    write_text(folder / "vocab.txt", "".join(f"{piece}\n" for piece, _ in vocabulary.scores()))


def check_coverage(folder: Path, max_share: float, remedy: str) -> None:
    """Clips that the tokenizer cannot write are left out of training. That must stay rare."""
    for name, entry in read_document(folder / REPORT, REPORT_VERSION)["sets"].items():
        n_lost, n_clips = entry["rejected_clips"], entry["clips"]
        commonest = " ".join(list(entry["uncovered_characters"])[:_N_CHARACTERS_SHOWN])
        problem = (
            f"{name}: {n_lost} of {n_clips} clips have characters that the tokenizer lacks "
            f"({commonest}; all are in {folder / REPORT})"
        )
        if n_lost > max_share * n_clips:
            raise InputError(f"{problem}. {remedy}, or raise tokenizer.max_uncovered_share.")
        if n_lost:
            log.warning(f"{problem}, and are left out")


def made_from(folder: Path) -> str | None:
    """The fingerprint of the inputs of the finished tokenizer in `folder`."""
    report = folder / REPORT
    return read_document(report, REPORT_VERSION)["inputs"] if report.exists() else None


def _coverage(shards: ShardSet, vocabulary: Vocabulary) -> dict[str, Any]:
    uncovered = {c: n for c, n in shards.characters.items() if not vocabulary.covers(c)}
    rejected = sum(not vocabulary.covers(clip.text) for clip in shards) if uncovered else 0
    return {"clips": shards.n_clips, "rejected_clips": rejected, "uncovered_characters": uncovered}


def _training_text(sets: Mapping[str, ShardSet], alphabet: set[str], limit: int) -> Iterator[str]:
    """About `limit` sentences, from shards drawn evenly over the sets, in `alphabet` alone."""
    # Every character once, so that the rare ones get a piece even if the sample misses them.
    yield from sorted(alphabet)
    yield " ".join(2 * [min(alphabet)])  # and the space
    share = min(1.0, limit / sum(shards.n_clips for shards in sets.values()))
    for shards in sets.values():
        unknown = dict.fromkeys(map(ord, shards.characters.keys() - alphabet - {" "}), "\n")
        n_shards = max(1, round(share * len(shards.sizes)))
        for number in sorted(random.Random(0).sample(range(len(shards.sizes)), n_shards)):
            for clip in shards.shard(number):
                yield from filter(None, _BREAKS.split(clip.text.translate(unknown)))
