"""IPA or kana as a graph of the mora strings that it could stand for."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from nemo_ext.fusion.closest import Edge
from nemo_ext.text.morae import split_morae, to_katakana

_VOWELS = "aiueo"
# Each onset's morae for a, i, u, e and o. A slash parts the readings of an unclear sound.
_ROWS = {
    "": "ア イ ウ エ オ",
    "k": "カ キ ク ケ コ",
    "g": "ガ ギ グ ゲ ゴ",
    "ŋ": "ガ ギ グ ゲ ゴ",
    "s": "サ シ/スィ ス セ ソ",
    "z": "ザ ジ/ズィ ズ ゼ ゾ",
    "dz": "ザ ジ/ズィ ズ ゼ ゾ",
    "t": "タ ティ/チ トゥ/ツ テ ト",
    "d": "ダ ディ/ジ ドゥ/ズ デ ド",
    "ts": "ツァ ツィ ツ ツェ ツォ",
    "n": "ナ ニ ヌ ネ ノ",
    "h": "ハ ヒ フ ヘ ホ",
    "f": "ファ フィ フ フェ フォ",
    "b": "バ ビ ブ ベ ボ",
    "v": "ヴァ/バ ヴィ/ビ ヴ/ブ ヴェ/ベ ヴォ/ボ",
    "p": "パ ピ プ ペ ポ",
    "m": "マ ミ ム メ モ",
    "r": "ラ リ ル レ ロ",
    "j": "ヤ イ ユ イェ/エ ヨ",
    "w": "ワ ウィ ウ ウェ ウォ/オ",
    "kw": "クァ クィ ク クェ クォ",
    "gw": "グァ グィ グ グェ グォ",
    "tj": "チャ/テャ チ/ティ チュ/テュ チェ チョ",
    "dj": "ジャ/デャ ジ/ディ ジュ/デュ ジェ ジョ",
    "fj": "フャ フィ フュ フェ フョ",
    **{
        onset: f"{kana}ャ {kana} {kana}ュ {kana}ェ {kana}ョ"
        for kana, onsets in {
            "キ": "kj c cj",
            "ギ": "gj ŋj ɟ ɟj",
            "シ": "ɕ ɕj sj",
            "ジ": "ʑ dʑ ʑj dʑj zj",
            "チ": "tɕ tɕj",
            "ニ": "nj ɲ ɲj",
            "ヒ": "hj ç çj",
            "ビ": "bj",
            "ピ": "pj",
            "ミ": "mj",
            "リ": "rj",
        }.items()
        for onset in onsets.split()
    },
}
# Sounds that Japanese does not tell apart.
_FOLDED = str.maketrans(
    {
        sound: folded
        for folded, sounds in {
            "a": "ɑɐæʌ",
            "i": "ɪ",
            "u": "ɯʊɨʉy",
            "e": "ɛ",
            "o": "ɔɒ",
            "g": "ɡɣ",
            "r": "ɾɽɺɹlɭ",
            "f": "ɸ",
            "v": "β",
            "h": "ɦxχ",
            "j": "ʲ",
            "w": "ɰʷ",
            "ɕ": "ʃʂ",
            "ʑ": "ʒʐ",
            "s": "θ",
            "z": "ð",
            "ts": "ʦ",
            "dz": "ʣ",
            "tɕ": "ʨʧ",
            "dʑ": "ʥʤ",
            "ː": ":ˑ",
        }.items()
        for sound in sounds
    }
)
_NASALS = "nmŋɲɴ"
_NASALISED = "\u0303"
_LONG = "ー"
# Stress, tone, spaces and most diacritics say nothing about morae.
_MEANINGLESS = re.compile(f"[^a-zçŋɐ-ʯː{_NASALISED}ァ-ヴー]")
_KANA = re.compile("[ァ-ヴ][ァィゥェォャュョヮ]?")
_ONSET_LENGTHS = range(max(map(len, _ROWS)) + 1)
# Kana that ordinary spelling uses for another sound.
_ALSO = {"ハ": "ワ", "ヘ": "エ"}
_PROLONGS = {"ウ": "オ", "イ": "エ"}


def mora_edges(hypothesis: str) -> tuple[list[Edge], int]:
    """The edges, and the final state. A symbol that is no part of a mora is skipped."""
    sounds = _tidy(hypothesis)
    # A state is a position and the last mora, which a length mark needs.
    reached: list[dict[str, int]] = [{} for _ in range(len(sounds) + 1)]
    reached[0][""] = 0
    n_slots = 1024  # more morae than can end at one position
    edges = []
    for position in range(len(sounds)):
        for last, source in reached[position].items():
            for mora, length in list(_readings(sounds, position, last)) or [("", 1)]:
                ends = reached[position + length]
                target = ends.setdefault(mora or last, (position + length) * n_slots + len(ends))
                edges.append((source, mora, target))
    final = (len(sounds) + 1) * n_slots
    return edges + [(source, "", final) for source in reached[-1].values()], final


def _tidy(hypothesis: str) -> str:
    # Decomposed, to part vowels from their diacritics; but ç and voiced kana are whole sounds.
    letters = unicodedata.normalize("NFKC", hypothesis.translate(_FOLDED)).lower()
    letters = "".join(
        letter if letter == "ç" or letter > "〿" else unicodedata.normalize("NFD", letter)
        for letter in to_katakana(letters)
    )
    sounds = _MEANINGLESS.sub("", letters.translate(_FOLDED))
    # A long consonant is a double one: tːa is tta, and tɕːi is ttɕi.
    return re.sub(f"(t[sɕ]|d[zʑ]|[^{_VOWELS}əː{_NASALISED}ァ-ー])(j?)ː", _doubled, sounds)


def _doubled(match: re.Match[str]) -> str:
    return match[1][0] + match[1] + match[2]


def _readings(sounds: str, position: int, last: str) -> Iterator[tuple[str, int]]:
    """Each mora that can begin at `position`, with the number of symbols that it takes."""
    sound, following = sounds[position], sounds[position + 1 : position + 2]
    if kana := _KANA.match(sounds, position):
        [mora] = split_morae(kana[0])
        yield mora, len(kana[0])
        if mora in _ALSO:
            yield _ALSO[mora], 1
        if last and _PROLONGS.get(mora) == _vowel(last):
            yield _vowel(last), 1
    elif sound in ("ː", _LONG):
        if last:
            yield _vowel(last), 1
            yield from ((kana, 1) for kana, vowel in _PROLONGS.items() if vowel == _vowel(last))
    elif sound == _NASALISED:
        yield from (("ン", 1), ("", 1))
    elif sound == "ʔ":
        yield from (("ッ", 1), ("", 1))
    else:
        if sound in _NASALS:
            yield "ン", 1
        elif sound == following and sound not in _VOWELS:
            yield "ッ", 1
        if sound == "u" and following == _NASALISED:
            yield "ン", 2
        yield from _syllables(sounds, position, last)


def _syllables(sounds: str, position: int, last: str) -> Iterator[tuple[str, int]]:
    for length in _ONSET_LENGTHS:
        onset = sounds[position : position + length]
        if len(onset) < length or onset not in _ROWS:
            continue
        vowel = sounds[position + length : position + length + 1]
        if vowel and vowel in _VOWELS + "ə":
            vowels, n_symbols = _VOWELS if vowel == "ə" else vowel, length + 1
        else:  # a devoiced i or u is often not transcribed
            vowels, n_symbols = "iu" if onset and onset[0] in "kcsɕthçfp" else "", length
        for mora in (m for v in vowels for m in _ROWS[onset].split()[_VOWELS.index(v)].split("/")):
            yield mora, n_symbols
            if last and _PROLONGS.get(mora) == _vowel(last):
                yield _vowel(last), n_symbols


@cache
def _vowel(mora: str) -> str:
    return split_morae(mora + _LONG)[-1]
