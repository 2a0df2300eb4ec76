import random
from itertools import product

import pytest
from rapidfuzz.distance import Levenshtein

from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.oracle import closest_phonetic, closest_reading
from nemo_ext.text.morae import parse_morae
from tests.fusion.small import lexicon_of


@pytest.mark.parametrize("ignore_accent", [False, True])
def test_no_reading_is_closer_than_the_oracles(ignore_accent, tmp_path):
    words = {"甲": ["ア'", "カア", "カカ'ア"], "乙": ["カ", "ア'ア"], "丙": ["ア", "カ'カ"]}
    entries = [
        Entry(surface, marked.replace("'", ""), (max(marked.find("'"), 0),))
        for surface, readings in words.items()
        for marked in readings
    ]
    lexicon, rng = lexicon_of(entries, tmp_path), random.Random(0)
    for _ in range(60):
        text = "".join(rng.choices(list(words), k=rng.randint(0, 4)))
        reference = rng.choices(["ア", "ア'", "カ", "カ'", "サ"], k=rng.randint(0, 8))
        sides = [parse_morae("".join(parts)) for parts in product(*map(words.get, text))]
        found = closest_reading(text, reference, lexicon, ignore_accent)
        assert found in sides
        wanted, found, *sides = (
            [mora.rstrip("'" * ignore_accent) for mora in morae]
            for morae in (reference, found, *sides)
        )
        least = min(Levenshtein.distance(wanted, side) for side in sides)
        assert Levenshtein.distance(wanted, found) == least


def test_unreadable_text_earns_nothing_and_readable_text_cannot_hide(extended):
    reference = parse_morae("サイトーノハ'シ")
    assert closest_reading("齋藤の箸🙂", reference, extended, False) == parse_morae("ノハ'シ")
    assert closest_reading("齋藤", reference, extended, False) == []
    assert closest_reading("齋東京", [], extended, False) == parse_morae("トーキョー")


@pytest.mark.parametrize(
    ("hypothesis", "reference"),
    [
        ("toːkʲoː", "トーキョー"),
        ("ˈkit̚te kitːe matɕːa", "キッテキッテマッチャ"),
        ("konnitɕiwa", "コンニチワ"),
        ("kiɲjoːbi ɕimbɯɴ", "キンヨービシンブン"),
        ("kinen", "キネン"),
        ("kinen", "キンエン"),
        ("des ɕta sɯ̥ki", "デスシタスキ"),
        ("t͡sɯɾɯ d͡ʑɯː çito ɸɯne", "ツルジューヒトフネ"),
        ("seisei", "セーセイ"),
        ("とうきょうは、きれい。", "トーキョーワキレー"),
        ("ｶﾞｯｺｰ を", "ガッコーオ"),
    ],
)
def test_phonetic_hypotheses_stand_for_their_morae(hypothesis, reference):
    assert closest_phonetic(hypothesis, parse_morae(reference)) == parse_morae(reference)


def test_a_wrong_phonetic_hypothesis_stays_wrong():
    reference = parse_morae("ハ'シデス")
    assert closest_phonetic("kaɕi", reference) == ["カ", "シ"]
    assert closest_phonetic("haɕi desɯ jo", reference) == parse_morae("ハシデスヨ")
    assert closest_phonetic("ː?漢 ʘ", reference) == closest_phonetic("", reference) == []
