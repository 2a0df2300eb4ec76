"""How many sentences' true readings the lexicon can produce, and how many wrong ones it rejects.

python -m tools.check_lexicon UNIDIC SENTENCES [--lexicons FOLDER] [--limit N]

SENTENCES is a copy of jsut-label, or rohan.tsv, which is the set to develop rules on.
"""

import random
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import typer
import yaml

from nemo_ext.console import command, track
from nemo_ext.corpora import jsut_label
from nemo_ext.fusion.build import cached_lexicon
from nemo_ext.fusion.fst import Fst, chain, openfst
from nemo_ext.fusion.lattices import plain_text
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.symbols import mora_label
from nemo_ext.tables import read_table
from nemo_ext.text.morae import NUCLEUS, can_bear_nucleus, lengthen_vowels, parse_morae, to_katakana

LEXICONS = Path("data", "lexicons")

Move = Callable[[list[str], int, int], bool]  # may a phrase's nucleus go from here to there?
MOVES: dict[str, Move] = {
    "moved to any mora": lambda phrase, old, new: True,
    "moved by one mora": lambda phrase, old, new: abs(new - old) == 1,
    "moved to a full mora": lambda phrase, old, new: can_bear_nucleus(phrase, new),
}


@dataclass(frozen=True)
class Sentence:
    text: str
    phrases: list[list[str]]

    @property
    def morae(self) -> list[str]:
        return [mora for phrase in self.phrases for mora in phrase]


def read_sentences(source: Path) -> list[Sentence]:
    if source.is_dir():
        # Level 2 is what was really said.
        texts = jsut_label.read_texts(source, level=2)
        labels = yaml.safe_load((source / jsut_label.ACCENTS).read_bytes())
        return [
            Sentence(texts[name], [jsut_label.parse_label(f"^{p}$") for p in _phrases(label)])
            for name, label in labels.items()
        ]
    sentences = []
    for row in read_table(source, ("text", "accent")):
        marked = row.cells["accent"].replace("゛", "\u3099")
        # A mark that ends a phrase stands for no fall.
        phrases = re.findall(r"[ぁ-ゖァ-ヴー']+", unicodedata.normalize("NFC", marked))
        morae = [parse_morae(to_katakana(phrase).removesuffix(NUCLEUS)) for phrase in phrases]
        sentences.append(Sentence(row.cells["text"], list(map(lengthen_vowels, morae))))
    return sentences


def _phrases(label: str) -> list[str]:
    return re.findall(r"[^#_^$]*[ァ-ヴ][^#_^$]*", label)


def with_nucleus_moved(sentence: Sentence, rng: random.Random, allowed: Move) -> list[str] | None:
    """One nucleus, moved within its phrase. Never to the last mora, where none is written."""
    moves, start = [], 0
    for phrase in sentence.phrases:
        plain = [mora.removesuffix(NUCLEUS) for mora in phrase]
        for old in (n for n, mora in enumerate(phrase) if mora != plain[n]):
            places = (new for new in range(len(phrase) - 1) if new != old)
            moves += [(start + old, start + new) for new in places if allowed(plain, old, new)]
        start += len(phrase)
    if not moves:
        return None
    morae, (old, new) = sentence.morae, rng.choice(moves)
    morae[old], morae[new] = morae[old].removesuffix(NUCLEUS), morae[new] + NUCLEUS
    return morae


def accepts(readings: Fst, morae: list[str]) -> bool:
    string = chain([mora_label(mora) or 0 for mora in morae]).to_fst()
    return bool(openfst().compose(readings, string).num_states())


def measure(sentences: Sequence[Sentence], lexicon: Lexicon) -> dict[str, list[bool]]:
    """The stricter "if produced" leaves out the sentences that reject their true reading too."""
    rng = random.Random(0)
    found: dict[str, list[bool]] = {"true reading produced": []}
    for sentence in track(sentences, "Reading", len(sentences)):
        readings = lexicon.read(plain_text(sentence.text))
        found["true reading produced"].append(is_read := accepts(readings, sentence.morae))
        for name, allowed in MOVES.items():
            if moved := with_nucleus_moved(sentence, rng, allowed):
                is_rejected = not accepts(readings, moved)
                found.setdefault(f"rejected, {name}: all", []).append(is_rejected)
                if is_read:
                    found.setdefault(f"rejected, {name}: if produced", []).append(is_rejected)
    return found


def main(
    unidic: Path, sentences: Path, lexicons: Path = LEXICONS, limit: int | None = None
) -> None:
    with command():
        chosen = read_sentences(sentences)[:limit]
        for combine_accents in (False, True):
            folder = cached_lexicon(unidic, lexicons, combine_accents)
            print(f"combine_accents={combine_accents}")
            for name, hits in sorted(
                measure(chosen, Lexicon.load(folder, unknown_words=False)).items()
            ):
                print(f"  {name:46}{sum(hits):5} of {len(hits):5}{sum(hits) / len(hits):8.1%}")


if __name__ == "__main__":
    typer.run(main)
