import pyopenjtalk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.assess.expectation import Phrase
from nemo_ext.assess.expected import MAX_READINGS, expect
from nemo_ext.assess.phrasing import phrase_as_spoken
from nemo_ext.errors import InputError


def ways(phrase):
    """Marked kana; a phrase whose accent is not checked ends in ?."""
    marked = [
        "".join(mora + "'" * (n in nuclei) for n, mora in enumerate(phrase.morae, 1))
        for nuclei in phrase.accents
    ]
    return marked or ["".join(phrase.morae) + "?"]


def accepted(text, reading=None):
    return {way for option in expect(text, reading) for phrase in option for way in ways(phrase)}


def test_nothing_is_expected_of_nothing():
    assert expect(None, None) is None
    assert expect(" ", "") is None


@pytest.mark.parametrize(
    ("text", "standard"),
    [
        ("箸を", "ハ'シオ"),
        ("橋を", "ハシ'オ"),
        ("橋", "ハシ"),  # no particle shows the final accent
        ("誕生日", "タンジョ'オビ"),
        ("東京の先生", "トオキョオノ センセ'エ"),
        ("日本", "ニホ'ン ニッポ'ン"),
        ("電車が", "デンシャガ デ'ンシャガ"),
        ("はしを", "ハ'シオ ハシ'オ ハシオ"),
        ("かえる", "カ'エル カエ'ル カエル"),
        ("だいとうりょう", "ダイト'オリョオ"),  # neither analyser knows it in hiragana
        ("高かった", "タ'カカッタ タカ'カッタ"),
        ("赤かった", "アカ'カッタ"),
        ("食べています", "タ'ベテイマス タ'ベテイマ'ス"),
        ("来た", "キ'タ キタ"),  # off the devoiced vowel
        ("ありがとうございます", "アリ'ガトオ ゴザイマ'ス ゴザイマス"),
        ("１０分", "ジュ'ップン ジップン?"),
        ("ﾃﾚﾋﾞ\u200b。", "テ'レビ"),
        ("ピョロメキャン", "ピョロメキャン?"),
    ],
)
def test_a_text_accepts_its_standard_accents_and_no_others(text, standard):
    assert accepted(text) == set(standard.split())


# An accented verb, a flat one, and so on. A comma separates standard variants.
PARADIGMS = """
食べない タベ'ナイ; 遊ばない アソバナイ; 飲まなかった ノマ'ナカッタ; 遊ばなかった アソバナ'カッタ
遊ばないで アソバナ'イデ; 飲まず ノマ'ズ,ノ'マズ; 遊ばず アソバズ; 知らん シラン
食べます タベマ'ス; 遊びません アソビマセ'ン; 食べましょう タベマショ'オ; 遊ぼう アソボ'オ
食べたい タベタ'イ; 遊びたい アソビタイ,アソビタ'イ; 飲みたくない ノミタ'クナイ
食べそう タベソ'オ; 捨てそう ステソオ,ステソ'オ; 飲みながら ノミナ'ガラ
飲まれる ノマレ'ル; 飲まれた ノマ'レタ; 捨てられる ステラレル; 捨てられた ステラレタ
食べさせた タベサ'セタ; 飲ませます ノマセマ'ス; 見せられない ミセラレ'ナイ
食べてる タ'ベテル; 遊んでる アソンデル; 遊んでいる アソンデイル; 寝ていました ネテイマ'シタ
読み始めた ヨミハジ'メタ; 飲みやすい ノミヤス'イ; 高すぎる タカスギ'ル; 食べなさい タベナサ'イ
勉強しよう ベンキョオシヨ'オ; 準備しよう ジュ'ンビシヨオ,ジュ'ンビシヨ'オ
遊ぶが アソブ'ガ; 遊ぶと アソブト,アソブ'ト; 遊んだから アソンダ'カラ
赤いから アカ'イカラ; 赤くない アカクナ'イ; 赤くなる アカクナ'ル; 重さ オモサ
高くない タカ'クナイ,タ'カクナイ,タカ'クナ'イ,タ'カクナ'イ
子供だろう コドモダロ'オ; 子供でしょう コドモデショ'オ; 子供だった コドモダ'ッタ
子供じゃありません コドモジャアリマセ'ン
"""


@pytest.mark.parametrize("case", PARADIGMS.strip().replace("\n", "; ").split("; "))
def test_endings_have_their_standard_accents(case):
    text, standard = case.split()
    assert accepted(text) == set(standard.split(","))


IDIOMS = """
しています シテイマ'ス; しない シナイ; いってきます イッテキマ'ス; よさそう ヨサソ'オ
誰も ダレモ; どこにも ドコニモ; 誰でも ダレデ'モ; おやすみなさい オヤスミナサ'イ
優しい人です ヒト'デス; 机の下に シタ'ニ; お仕事 オシ'ゴト; 読み方を ヨミカ'タオ; 何回 ナ'ンカイ
五分です ゴ'フンデス; 十分 ジュ'ップン; 10分 ジップン?; 8本 ハチホン?; 7 シチ?; 20歳 ハ'タチ
十三日 ジュウサンニチ?; 千円 センエン; お弁当 オベントオ; おかげさまで オカゲサマデ
しよう シヨ'オ; みたい ミタ'イ; きない キナイ; きた キ'タ; 重そうだ オモソオダ
これは重そうな荷物です オモソオナ
"""


@pytest.mark.parametrize("case", IDIOMS.strip().replace("\n", "; ").split("; "))
def test_everyday_phrases_are_accepted(case):
    text, standard = case.split()
    assert standard in accepted(text)


def test_an_idiom_does_not_spread():
    assert accepted("お金") == {"オカネ"}
    assert accepted("お名前") == {"オナマエ"}
    assert accepted("どこが") == {"ド'コガ"}
    assert accepted("人が") == {"ヒトガ"}


def readings(text):
    return {"".join(m for phrase in option for m in phrase.morae) for option in expect(text, None)}


def test_every_adjective_before_sou_is_read_as_one():
    assert readings("重そう") == {"オモソオ"}
    assert "カルソオデアツソオデス" in readings("軽そうで、熱そうです")
    assert {"アシタワネムソオデス", "アスワネムソオデス"} <= readings("明日は眠そうです")


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("大そうじ", "オオキ"),
        ("大そうな", "オオキ"),
        ("誤りを正そう", "タダシ"),
        ("冷そうめん", "ツメタ"),
    ],
)
def test_other_words_before_sou_are_left_alone(text, wrong):
    assert not any(wrong in reading for reading in readings(text))


def test_a_noun_that_begins_like_a_verb_is_not_read_as_one():
    assert accepted("したがき") == {"シタガキ"}
    assert accepted("きてき") == {"キテキ"}
    assert "キ'タ" not in accepted("北")


def test_a_light_word_may_keep_its_fall_and_no_may_remove_one():
    assert {"ノ'ンダホオガ", "ノ'ンダホ'オガ"} <= accepted("飲んだほうが")
    assert {"ニホ'ンノ", "ニホンノ"} <= accepted("日本の")


def test_other_readings_are_real_words_and_bounded():
    assert readings("市場") == {"シジョオ", "イチバ"}
    assert {"アシタ", "アス"} <= readings("明日") and "アケビ" not in readings("明日")  # a place
    assert readings("人") == {"ヒト"}  # not ビト, ジン or ニン
    assert len(expect("明日は日本の市場へ行く。" * 3, None)) == MAX_READINGS


@pytest.mark.parametrize(
    ("said", "accent", "nuclei"), [("ネコ", 3, ()), ("コンド", 2, (1,)), ("キョート", 2, (1,))]
)
def test_impossible_accents_are_mended(said, accent, nuclei):
    [word] = pyopenjtalk.run_frontend("猫")
    [phrase] = phrase_as_spoken([{**word, "pron": said, "acc": accent}])
    assert phrase.accents == (nuclei,)


@pytest.mark.parametrize(
    ("text", "reading", "standard"),
    [
        ("箸", "ハシ", "ハシ"),
        ("箸", "はし￣", "ハシ"),
        ("端", "は＼し", "ハ'シ"),
        (None, "ハシ'", "ハシ"),
        (None, "デ'ンシャ／デンシャ", "デ'ンシャ デンシャ"),
        (None, "ア'メガ　フ'ル", "ア'メガ フ'ル"),
        ("橋は", "はし'は", "ハシ'ワ"),
        ("箸", "はし", "ハ'シ"),
        ("日本", "にっぽん", "ニッポ'ン"),
        ("日本", "にほん/にっぽん", "ニホ'ン ニッポ'ン"),
        ("母は学校へ行こう", "ははは がっこうへ いこう", "ハ'ハワ ガッコオエ イコ'オ"),
        ("山は緑だ", "やまはりゅうだ", "ヤマ'ワ リュウダ?"),
        ("ありがとう", "ありがと", "アリガト?"),
        (None, "みたい", "ミ'タイ ミタ'イ"),
        ("重そう", "おもそう", "オモソオ オモソ'オ"),
        ("誤りを正そう", "あやまりをただそう", "アヤマ'リオ アヤマリ'オ アヤマリオ タダソ'オ"),
        ("rain", "あめ", "ア'メ アメ"),
    ],
)
def test_a_reading_is_exact_or_furigana(text, reading, standard):
    assert accepted(text, reading) == set(standard.split())


def test_alternatives_do_not_mix():
    assert expect(None, "ア'メ ア'キ/アメ アキ") == tuple(
        (Phrase(("ア", "メ"), (way,)), Phrase(("ア", "キ"), (way,))) for way in [(1,), ()]
    )


@pytest.mark.parametrize(
    ("text", "reading", "cause"),
    [
        ("hello", None, "no Japanese"),
        ("😀", None, "no Japanese"),
        ("雨" * 301, None, "301 characters"),
        ("雨", "ame", "'a' is not a mora"),
        ("雨", "キ'ャ", "does not follow a mora"),
        ("雨", "アメ/", "no kana beside a /"),
        ("雨", "。", "no kana"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, reading, cause):
    with pytest.raises(InputError, match=cause):
        expect(text, reading)


@given(
    st.text("日本人々雨行食はのっんーうゃァヴ10.,:、 A😀\0\n", max_size=12),
    st.text("はのっんーうにほ' ", max_size=6),
)
def test_any_input_gives_possible_accents_or_a_refusal(text, reading):
    try:
        expectation = expect(text + "雨", reading)
    except InputError:
        return
    for phrase in (phrase for option in expectation for phrase in option):
        assert phrase.morae
        assert all(0 < n < len(phrase.morae) for way in phrase.accents for n in way)
