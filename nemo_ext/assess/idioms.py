"""Everyday accents and readings that neither dictionary gives. All only add to what is accepted."""

import re
from collections.abc import Iterator, Sequence

from nemo_ext.assess.rows import Row
from nemo_ext.assess.words import Word, guessed

_QUESTION_WORDS = ("誰", "だれ", "どこ", "何", "なに", "なん", "いつ", "どれ", "どちら", "どっち")
_ANY = re.compile("(?:に|へ|と|で|から)?も")
_FALL_WHEN_MODIFIED = ("ヒト", "シタ", "ウエ", "ヒ")  # 人, 下, 上 and 日
_FALL_AFTER_O = ("仕事", "電話", "手紙", "肉", "野菜", "料理", "時間", "食事", "写真", "荷物")
_AFTER_O = dict.fromkeys(_FALL_AFTER_O, 1) | {"弁当": 0}
_ACCENTS = {"何回": 1, "何度": 1, "何歳": 1, "何才": 1, "他": 0}
_NUMERALS = "一二三四五六七八九"
_COUNTED = re.compile(
    f"(?<![{_NUMERALS}十百千])([{_NUMERALS}]?十)?([{_NUMERALS}])?(分|(?<=十.)日)(?!の[{_NUMERALS}])"
)
_RESPELLINGS = {
    "20歳": "二十歳",
    "20才": "二十歳",
    "お米": "おこめ",
    "良さそう": "よさそう",
    "おかげさま": "お陰様",
}
_NUMBER_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        ("ジュッ", "ジッ"),
        ("ハッ(?=[ポピパ])", "ハチ"),
        ("ハチフ", "ハップ"),
        ("ハッ(?=[カコ])", "ハチ"),
        ("ナナ(?=$|ニン|ネン|ジ$|ジカン)", "シチ"),
        ("シチ(?=$|ニン|ネン|ジ$|ジカン)", "ナナ"),
        ("ヨン$", "シ"),
        ("キュー$", "ク"),
    )
]
_AFTER_HACHI = str.maketrans({"ポ": "ホ", "ピ": "ヒ", "パ": "ハ"})


def respelt(text: str) -> str:
    """As Open JTalk would read it otherwise: it takes 五分 for ゴブ, but 5分 for ゴフン."""

    def in_digits(found: re.Match[str]) -> str:
        tens, ones = (_NUMERALS.find((part or "〇")[0]) + 1 for part in found.group(1, 2))
        return f"{10 * (tens or bool(found[1])) + ones or ''}{found[3]}"

    for written, other in _RESPELLINGS.items():
        text = text.replace(written, other)
    return _COUNTED.sub(in_digits, text)


def number_readings(word: Word) -> list[Word]:
    """Such as ジップン and シチ. Their accents are not checked."""
    if word.rows[0].kind != "数":
        return []
    sounds = (pattern.sub(sound, word.pronunciation) for pattern, sound in _NUMBER_SOUNDS)
    plain = (re.sub("(?<=ハチ).", lambda m: m[0].translate(_AFTER_HACHI), s) for s in sounds)
    return [guessed(word, sound) for sound in dict.fromkeys(plain) if sound != word.pronunciation]


def idiomatic_accents(words: Sequence[Word]) -> Iterator[list[Row]]:
    """The text's rows, with the accents that its words take in set phrases."""
    rows = [
        row
        for before, word in zip([None, *words], words, strict=False)
        for row in _rows(before, word)
    ]
    flat = list(rows)
    for index, row in enumerate(rows):
        rest = "".join(later.surface for later in rows[index + 1 : index + 3])
        if row.surface in _QUESTION_WORDS and _ANY.match(rest):  # ダレモ, ダレデ'モ and ナンデモ
            rows[index] = flat[index] = _with_fall(row, 0)
            flat[index + 1 : index + 3] = (
                later._replace(rule="F1") if later.part == "助詞" else later
                for later in rows[index + 1 : index + 3]
            )
    yield from (rows, flat)


def _rows(before: Word | None, word: Word) -> Sequence[Row]:
    row, *others = word.rows
    is_price = word.surface.endswith(("十円", "百円", "千円", "万円", "０円"))  # センエン
    if is_price or word.surface in _ACCENTS:
        return [Row(word.surface).said(word.pronunciation, _ACCENTS.get(word.surface, 0))]
    if others:
        return word.rows
    if before and before.surface == "お" and row.surface in _AFTER_O:
        return [_with_fall(row, _AFTER_O[row.surface])]
    if before and row.part == "名詞" and word.pronunciation in _FALL_WHEN_MODIFIED:
        return [_with_fall(row, row.n_morae)]
    is_greeting = row.part == "感動詞" and row.surface.endswith(("なさい", "しゃい"))
    is_way_of = row.surface.endswith("方") and row.nucleus == row.n_morae > 3  # ヨミカ'タ
    return [_with_fall(row, row.n_morae - 1)] if is_greeting or is_way_of else word.rows


def _with_fall(row: Row, nucleus: int) -> Row:
    return row._replace(accent=f"{nucleus}/{row.n_morae}")
