"""The standard accents of verb and adjective endings, and of the particles after them.

Open JTalk's own rules get many wrong: タ'ベタイ for タベタ'イ, and ノマレタ for ノマ'レタ. Ours are
written into its rows, in its notation, so that it only has to join them.
"""

from collections.abc import Sequence
from typing import Literal

from nemo_ext.assess.rows import INFLECTED, Row

N_VARIANTS = 2

# Where the pitch falls in each standard variant, in morae into the word: 0 is just before it.
Falls = tuple[int | None, ...]
_Host = Literal["verb", "adjective", "te", "noun"]

_STEM_FORMS = ("未然", "連用形", "ガル接続")
_VERB_MAKERS = ("れる", "られる", "せる", "させる", "がる")
_CONTRACTED = (
    "てる",
    "でる",
    "とく",
    "どく",
    "ちゃう",
    "じゃう",
    "てく",
    "でく",
)  # from て and a verb

# By dictionary form, or by that and inflection: after an accented stem, and after a flat one.
_ENDINGS: dict[str | tuple[str, str], tuple[Falls, Falls]] = {
    "ない": ((0,), (1,)),
    ("ない", "基本形"): ((0,), (None,)),
    ("ない", "連用テ接続"): ((0,), (1, None)),
    "ぬ": ((0, -1), (None,)),
    "ん": ((0,), (None,)),
    "ます": ((1,), (1,)),
    ("ます", "未然形"): ((2,), (2,)),
    "う": ((0,), (0,)),
    "たい": ((1,), (1,)),
    **{("たい", form): ((1,), (None, 1)) for form in ("基本形", "ガル接続")},
    ("たい", "連用テ接続"): ((1,), (1, None)),
    "そう": ((1,), (None, 1)),
    "ながら": ((1,), (None, 1)),
    "方": ((1, 2), (None,)),
    "さ": ((-1, 0), (None,)),
}
# After a flat phrase. After an accented one, these change nothing.
_PARTICLES: dict[str, dict[_Host, Falls]] = {
    **{
        word: {"verb": (0,), "adjective": (-1,)}
        for word in ("が", "し", "の", "ん", "か", "けど", "けれど", "ので", "のに", "です")
    },
    **{word: {"verb": (None, 0), "adjective": (None, -1)} for word in ("と", "よ", "に")},
    **{word: {"verb": (0, 1), "adjective": (-1, 1)} for word in ("なら", "より")},
    **{word: {"verb": (2, 0), "adjective": (2, -1), "noun": (2,)} for word in ("だろ", "でしょ")},
    **{word: {"verb": (None,), "te": (None,)} for word in ("た", "だ")},
    "から": {"verb": (0,), "adjective": (-1,), "te": (None, 0)},
    "で": {"adjective": (-1,)},
    "だけ": {"verb": (None, 2), "adjective": (None, 2), "noun": (None, 2)},
    "しか": {"noun": (1, None)},
    **{word: {"adjective": (1,)} for word in ("ない", "なかっ", "なく", "なけれ")},
}


def conjugate(rows: Sequence[Row], variant: int) -> tuple[Row, ...]:
    """The same words. A stem holds the accent that it has with its endings, which then keep it."""
    done: list[Row] = []
    while (start := len(done)) < len(rows):
        before = rows[start - 1] if start else Row("")
        if rows[start].part in INFLECTED or rows[start].conjugation.startswith("五段"):  # である
            done += _predicate(before, rows[start:], variant)
        else:
            done.append(_particle(before, rows[start], variant))
    return tuple(done)


def _predicate(before: Row, rows: Sequence[Row], variant: int) -> list[Row]:
    """The stem that `rows` begins with, and its endings."""
    stem = rows[0]
    is_contracted = stem.kind == "非自立" and stem.base in _CONTRACTED
    is_compound = (
        not is_contracted
        and before.form in _STEM_FORMS
        and before.part in INFLECTED
        and (stem.part == "動詞" or stem.kind == "非自立")
    )
    accent, n_morae, end = 0 if is_contracted else stem.nucleus, stem.n_morae, 1
    if (
        is_compound and stem.part == "動詞" and not variant
    ):  # ヨミハジメ'ル, though ハジメル is flat
        accent = max(n_morae - 1, 1)
    while end < len(rows) and (falls := _falls(rows[end - 1], rows[end], accent > 0)):
        fall = falls[variant % len(falls)]
        accent = 0 if fall is None else max(n_morae + fall, 1)
        n_morae, end = n_morae + rows[end].n_morae, end + 1
    stem = stem._replace(accent=f"{accent}/{stem.n_morae}")
    if is_compound:
        stem = stem._replace(rule=f"F4@{accent}" if accent else "F5")
        stem = stem._replace(joins="1") if stem.kind == "非自立" else stem
    elif before.part != "接頭詞":
        stem = stem._replace(rule=_unless_hidden(accent or None))
    endings = [_as_auxiliary(row)._replace(rule="F1") for row in rows[1:end]]
    return [_as_auxiliary(stem) if is_contracted else stem, *endings]


def _as_auxiliary(row: Row) -> Row:
    """Open JTalk overrides the rule of a verb after a verb, and of some endings that it knows."""
    part = "助動詞" if row.part == "動詞" else row.part
    return row._replace(part=part, conjugation="*", base="*", joins="1")


def _falls(before: Row, row: Row, is_accented: bool) -> Falls:
    """Empty unless `row` is an ending."""
    is_stem = before.form.startswith(_STEM_FORMS) or before.surface + row.surface == "さそう"
    if not (is_stem and _is_bound(row)):
        return ()
    if row.base in _VERB_MAKERS:
        return (row.n_morae - 1 if is_accented else None,)
    accented, flat = _ENDINGS.get((row.base, row.form)) or _ENDINGS.get(row.base, ((), ()))
    return accented if is_accented else flat


def _particle(before: Row, row: Row, variant: int) -> Row:
    if _is_bound(row) and (falls := _PARTICLES.get(row.surface, {}).get(_host(before))):
        return row._replace(rule=_unless_hidden(falls[variant % len(falls)]))
    return row


def _host(row: Row) -> _Host:
    if row.part == "形容詞" or row.conjugation in ("特殊・ナイ", "特殊・タイ"):
        return "adjective"
    if row.kind == "接続助詞" and row.surface in ("て", "で"):
        return "te"
    return "verb" if row.part in ("動詞", "助動詞") and row.surface != "だっ" else "noun"


def _is_bound(row: Row) -> bool:
    return row.part in ("助詞", "助動詞") or row.kind in ("接尾", "非自立")


def _unless_hidden(fall: int | None) -> str:
    """The rule for a fall that an earlier one in the phrase hides."""
    return "F1" if fall is None else f"F2@{fall}"
