"""The embedded corpus: template sentences, spoken on the spot by Open JTalk's one voice."""

import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import yaml

from nemo_ext.console import track
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.corpora.voice import Script, speak
from nemo_ext.errors import InputError
from nemo_ext.parallel import ordered_map

SENTENCES = Path(__file__).with_name("synthetic_sentences.yaml")

_SLOT = re.compile(r"\{(\w+)\}")


def read(
    source: Path,
    train: int = 1500,
    dev: int = 100,
    test: int = 200,
    seed: int = 0,
    domain: str | None = None,
    swapped_captions: float = 0.0,
    mistyped_captions: float = 0.0,
    abrupt_starts: float = 0.0,
) -> Iterator[Utterance]:
    """Synthesise that many sentences into the folder `source`, reusing clips already there.

    Each domain has its own test split, unless `domain` picks one. No sentence is spoken twice.
    To give curation work, those shares of the training clips get another clip's caption, or
    one that lacks a character. `abrupt_starts` is the share of them with no silence in front:
    a model that has always had some loses first words without it.
    """
    sentences = plan_sentences({"test": test, "dev": dev, "train": train}, seed, domain)
    training = [sentence for sentence in sentences if sentence.split == "train"]
    wrong = _wrong_captions(training, swapped_captions, mistyped_captions, random.Random(seed))
    abrupt = {s.id for s in training if random.Random(s.seed).random() < abrupt_starts}
    sentences = [replace(sentence, is_abrupt=sentence.id in abrupt) for sentence in sentences]
    spoken = ordered_map(partial(speak, folder=source), sentences)
    for utterance in track(spoken, "Synthesising", len(sentences)):
        if utterance.id in wrong:
            fault, text = wrong[utterance.id]
            utterance = replace(utterance, text=text, custom={**utterance.custom, fault: True})
        yield utterance


def _wrong_captions(
    sentences: list[Script], swapped_share: float, mistyped_share: float, rng: random.Random
) -> dict[str, tuple[str, str]]:
    """(fault, caption) by id."""
    if min(swapped_share, mistyped_share) < 0 or swapped_share + mistyped_share > 1:
        raise InputError("synthetic: the shares of wrong captions must add up to between 0 and 1")
    swapped = rng.sample(sentences, round(swapped_share * len(sentences)))
    pairs = itertools.pairwise(swapped + swapped[:1])
    wrong = {a.id: ("swapped_caption", b.text) for a, b in pairs if a != b}
    rest = [sentence for sentence in sentences if sentence.id not in wrong]
    for sentence in rng.sample(rest, min(len(rest), round(mistyped_share * len(sentences)))):
        letter = rng.choice([character for character in sentence.text if character.isalpha()])
        wrong[sentence.id] = "mistyped_caption", sentence.text.replace(letter, "", 1)
    return wrong


def sentences_by_template() -> list[tuple[str, list[str]]]:
    """For each template, its domain and every sentence that it makes."""
    grammar = yaml.safe_load(SENTENCES.read_bytes())
    return [
        (
            domain,
            [_SLOT.sub("{}", template).format(*words) for words in fillings if _distinct(words)],
        )
        for domain, templates in grammar["templates"].items()
        for template in templates
        for fillings in [itertools.product(*(grammar["words"][s] for s in _SLOT.findall(template)))]
    ]


def plan_sentences(counts: dict[str, int], seed: int, only: str | None = None) -> list[Script]:
    """Deal sentences to the splits in order, taking the templates in turn."""
    rng = random.Random(seed)
    decks = [
        [(domain, text) for text in rng.sample(texts, len(texts))]
        for domain, texts in sentences_by_template()
        if only in (None, domain)
    ]
    if not decks:
        raise InputError(f"synthetic: no domain '{only}'")
    rng.shuffle(decks)
    dealt = [card for cards in itertools.zip_longest(*decks) for card in cards if card]
    if any(not isinstance(count, int) or count < 0 for count in counts.values()):
        raise InputError(f"synthetic: sentence counts must be whole numbers, not {counts}")
    if sum(counts.values()) > len(dealt):
        raise InputError(f"synthetic: the templates make only {len(dealt)} sentences")
    splits = [(split, n) for split, count in counts.items() for n in range(count)]
    return [
        Script(
            id=f"{split}-{n:05}",
            split=f"test-{domain}" if split == "test" and not only else split,
            text=text,
            seed=rng.getrandbits(32),
            custom={"domain": domain},
        )
        for (split, n), (domain, text) in zip(splits, dealt, strict=False)
    ]


def _distinct(words: tuple[str, ...]) -> bool:
    return len(set(words)) == len(words)
