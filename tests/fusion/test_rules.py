import random

import pytest

from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.rules import Accent, Role, Rule, inflect, parse_accents, parse_connection
from tests.fusion.small import lexicon_of, reads

HOSTS = ("名詞", "動詞", "形容詞")


def random_rule(rng, reach=3):
    code = rng.choice(["F1", "F2", "F3", "F4", "F5", "F6"])
    offsets = [rng.randint(-reach, 3) for _ in range({"F1": 0, "F5": 0, "F6": 2}.get(code, 1))]
    return code + "@" * bool(offsets) + ",".join(map(str, offsets)), Rule(code, *offsets)


def test_rules_are_parsed_whatever_parts_them():
    rng = random.Random(0)
    for _ in range(500):
        rules = {host: random_rule(rng) for host in rng.sample(HOSTS, rng.randint(1, 3))}
        parts = [host + rng.choice(["%", ""]) + text for host, (text, _) in rules.items()]
        field = rng.choice([",", "", "/"]).join(parts)
        assert parse_connection(field) == {host: rule for host, (_, rule) in rules.items()}, field


def test_no_field_breaks_the_parsers():
    rng = random.Random(0)
    for _ in range(2000):
        field = "".join(rng.choices("動詞%FCPM@-,/*012 ", k=rng.randint(0, 12)))
        assert all(rule.code in field for rule in parse_connection(field).values())
        assert min(parse_accents(field)) >= 0


def test_listed_accents_and_compound_rules_are_read_back():
    rng = random.Random(0)
    for _ in range(200):
        accents = tuple(rng.sample(range(24), rng.randint(1, 3)))
        assert parse_accents(",".join(map(str, accents))) == accents
        code = rng.choice(["C1", "C2", "C3", "C4", "C5", "P1", "P2", "P4", "P6", "P13", "P14"])
        assert parse_connection(code) == {"": Rule(code)}


def test_inflection_follows_unidics_table():
    rng = random.Random(0)
    for _ in range(500):
        n_morae = rng.randint(2, 8)
        base, shift = rng.randint(0, n_morae), rng.randint(0, 1)
        table = {
            "*": base,
            f"M1@{shift}": n_morae - shift,
            f"M2@{shift}": base or n_morae - shift,
            f"M4@{shift}": base if base <= 1 else base - shift,
        }
        for field, accent in table.items():
            assert inflect(base or Accent.FLAT, field, n_morae, True) == (accent or Accent.FLAT)


@pytest.mark.parametrize(("field", "accents"), [("*", (0,)), ("", (0,)), ("12,0", (12, 0))])
def test_listed_accents(field, accents):
    assert parse_accents(field) == accents


def by_the_table(n1, a1, a2, rule):
    m, second = rule.offset, rule.accented_offset
    return {
        "C1": n1 + a2,
        "C2": n1 + 1,
        "C3": n1,
        "C4": 0,
        "C5": a1,
        "F1": a1,
        "F2": a1 or n1 + m,
        "F3": a1 and n1 + m,
        "F4": n1 + m,
        "F5": 0,
        "F6": n1 + (second if a1 else m),
    }[rule.code]


def test_the_transducer_gives_the_accent_that_the_rules_give_from_left_to_right(tmp_path):
    rng, phrases, codes = random.Random(0), [], iter(range(0x4E00, 0x9000))
    for _ in range(150):
        is_noun, a1 = rng.random() < 0.5, rng.randint(0, 4)
        words = [Entry(chr(next(codes)), "カ" * 4, (a1,), Role.NOUN if is_noun else Role.ADJECTIVE)]
        for n1 in range(4, 4 + 3 * rng.randint(1, 3), 3):
            a2, code = rng.randint(1, 3), rng.choice(["C1", "C2", "C3", "C4", "C5"])
            text, rule = (code, Rule(code)) if is_noun else random_rule(rng, reach=2)
            role = Role.NOUN if is_noun else Role.ADJECTIVAL_AUXILIARY
            words.append(Entry(chr(next(codes)), "カ" * 3, (a2,), role, text))
            a1 = by_the_table(n1, a1, a2, rule)
        phrases.append((words, a1))
    lexicon = lexicon_of([word for words, _ in phrases for word in words], tmp_path, True)
    for words, accent in phrases:
        text, kana = ("".join(word[n] for word in words) for n in (0, 1))
        marked = [kana[:n] + "'" * (0 < n < len(kana)) + kana[n:] for n in range(len(kana) + 1)]
        assert reads(lexicon, text, marked[accent]), words
        # Auxiliaries never start a phrase after a flat word, so nothing else is offered.
        if words[0].role is Role.ADJECTIVE and len(words) == 2 and not words[0].accents[0]:
            assert {m for m in marked if reads(lexicon, text, m)} == {marked[accent]}, words


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("食べます", "タベマ'ス", "タ'ベマス タベ'マス タベマス"),  # F4
        ("食べた", "タ'ベタ", "タベ'タ タベタ"),  # M4, F2
        ("食べよう", "タベヨ'ー", "タベ'ヨー"),  # M1
        ("赤かった", "アカ'カッタ", "アカカ'ッタ アカカッタ"),  # M2, F4 back into the word before
        ("端です", "ハシデ'ス", "ハシデス"),
        ("橋が", "ハシ'ガ", "ハシガ ハ'シガ"),
        ("橋", "ハシ", "ハシ'"),
        ("橋の", "ハシ'ノ ハシノ", "ハ'シノ"),
        ("端には", "ハシニ'ワ ハシニワ", "ハシ'ニワ"),
        ("お水", "オミ'ズ", "オ'ミ'ズ"),  # P2
        ("東京都", "トーキョ'ート", "トーキョー'ト"),  # C3, moved off ー
        (
            "東京大学",
            "トーキョーダ'イガク トーキョーダイガク",
            "ト'ーキョーダイガク",
        ),  # C2, or two phrases
        ("大学", "ダイガク", "ダ'イガク ダイ'ガク ダイガ'ク"),  # not 大 and 学
    ],
)
def test_combination(combining, text, right, wrong):
    assert [m for m in f"{right} {wrong}".split() if reads(combining, text, m)] == right.split()


def test_the_papers_lexicon_gives_each_word_its_listed_accent(paper):
    readings = ["タベ'マス", "タベマ'ス", "タ'ベマス"]
    assert [reads(paper, "食べます", marked) for marked in readings] == [True, False, False]
    assert reads(paper, "大学", "ダ'イガ'ク")
