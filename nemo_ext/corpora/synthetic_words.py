"""Synthetic words whose accent cannot be guessed, so that a model has to listen for it.

Training words are made up. Dev and test are pairs: a real word that training never has, spoken
twice in one voice with two accents.
"""

import random
from collections.abc import Iterator
from functools import partial
from itertools import batched, chain, islice, repeat
from pathlib import Path

import yaml

from nemo_ext.console import track
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.corpora.voice import Script, speak
from nemo_ext.errors import InputError
from nemo_ext.parallel import ordered_map
from nemo_ext.text.morae import (
    NUCLEUS,
    accent_types,
    can_follow_geminate,
    lengthen_vowels,
    split_morae,
)
from nemo_ext.text.reading import read_aloud

WORDS = Path(__file__).with_suffix(".yaml")

_N_MORAE = (2, 3, 3, 4, 4, 5)
_WORDS_PER_CLIP = (1, 2, 3)
_READINGS_PER_PHRASE = 2  # each with its own accents, voice and noise
_SPECIAL_SHARE = 0.25  # of the morae after an ordinary one: ン, ー or ッ


def read(
    source: Path, train: int = 2400, dev: int = 60, test: int = 100, seed: int = 0
) -> Iterator[Utterance]:
    """Synthesise `train` clips, and so many `dev` and `test` pairs, into the folder `source`."""
    if min(train, dev, test) < 0:
        raise InputError("synthetic-words: the counts cannot be negative")
    lists = yaml.safe_load(WORDS.read_bytes())
    real = {split: {w: _plain(w) for w in lists[split].split()} for split in ("dev", "test")}
    unseen = {"".join(morae) for words in real.values() for morae in words.values()}
    groups = [
        *_pairs("test", real["test"], test, random.Random(f"test {seed}")),
        *_pairs("dev", real["dev"], dev, random.Random(f"dev {seed}")),
        *_made_up(train, lists["morae"].split(), unseen, random.Random(f"train {seed}")),
    ]
    spoken = ordered_map(partial(_speak_all, folder=source), groups)
    yield from chain.from_iterable(track(spoken, "Synthesising", len(groups)))


def _speak_all(scripts: list[Script], folder: Path) -> list[Utterance]:
    """In one process, which says their morae once."""
    return [speak(script, folder) for script in scripts]


def _pairs(
    split: str, words: dict[str, list[str]], count: int, rng: random.Random
) -> Iterator[list[Script]]:
    texts = rng.sample(sorted(words), len(words))
    for n in range(count):
        text, voice, pair = texts[n % len(texts)], rng.getrandbits(32), f"{split}-{n:04}"
        yield [
            Script(f"{pair}{side}", split, text, voice, {"pair": pair}, [(words[text], accent)])
            for side, accent in zip("ab", rng.sample(accent_types(words[text]), 2), strict=True)
        ]


def _made_up(
    count: int, morae: list[str], unseen: set[str], rng: random.Random
) -> Iterator[list[Script]]:
    for numbers in batched(range(count), _READINGS_PER_PHRASE):
        invented = (_invent(morae, rng) for _ in repeat(None))
        allowed = (word for word in invented if "".join(word) not in unseen)
        words = list(islice(allowed, rng.choice(_WORDS_PER_CLIP)))
        text = "".join(chain.from_iterable(words))
        accented = ([(word, rng.choice(accent_types(word))) for word in words] for _ in numbers)
        yield [
            Script(f"train-{n:05}", "train", text, rng.getrandbits(32), words=reading)
            for n, reading in zip(numbers, accented, strict=True)
        ]


def _invent(morae: list[str], rng: random.Random) -> list[str]:
    kana, length = [rng.choice(morae)], rng.choice(_N_MORAE)
    while len(kana) < length:
        if kana[-1] == "ッ":
            kana.append(rng.choice([m for m in morae if can_follow_geminate(m)]))
        elif kana[-1] not in "ンー" and rng.random() < _SPECIAL_SHARE:
            kana.append(rng.choice("ンンーーッ" if len(kana) < length - 1 else "ンー"))
        else:
            kana.append(rng.choice(morae))
    return lengthen_vowels(split_morae("".join(kana)))


def _plain(text: str) -> list[str]:
    return lengthen_vowels([mora.removesuffix(NUCLEUS) for mora in read_aloud(text)])
