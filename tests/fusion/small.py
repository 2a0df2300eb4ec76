"""Small lexicons and posteriors."""

import csv
import io

import numpy as np

from nemo_ext.fusion.build import build_lexicon
from nemo_ext.fusion.lattices import plain_text
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.text.morae import parse_morae
from tools.check_lexicon import accepts

# surface, cost, part of speech, subclass, conjugation, form, lemma, pron, aType, aConType, aModType
_WORDS = """
箸 3000 名詞 普通名詞 * * 箸 ハシ 1 C3 *
橋 3000 名詞 普通名詞 * * 橋 ハシ 2 C3 *
端 3000 名詞 普通名詞 * * 端 ハシ 0 C3 *
東京 0 名詞 固有名詞 * * トウキョウ トーキョー 0 * *
大学 1000 名詞 普通名詞 * * 大学 ダイガク 0 C2 *
大 6000 名詞 普通名詞 * * 大 ダイ 1 C3 *
学 6000 名詞 普通名詞 * * 学 ガク 1 C3 *
都 3000 接尾辞 名詞的 * * 都 ト * C3 *
三 400 名詞 数詞 * * 三 サン 0 C3 *
％ 400 名詞 普通名詞 * * パーセント パーセント 3 C1 *
ＰＣ 400 名詞 普通名詞 * * ＰＣ ピーシー 3 C1 *
茶 3000 名詞 普通名詞 * * 茶 チャ 0 C3 *
水 3000 名詞 普通名詞 * * 水 ミズ 0 C3 *
お 1800 接頭辞 * * * 御 オ * P2 *
が 0 助詞 格助詞 * * が ガ * 名詞%F1 *
に 0 助詞 格助詞 * * に ニ * 名詞%F1 *
の 0 助詞 格助詞 * * の ノ * 名詞%F1 *
は 0 助詞 係助詞 * * は ワ * 動詞%F2@0,名詞%F1,形容詞%F2@-1 *
です 900 助動詞 * 助動詞-デス 終止形-一般 です デス * 形容詞%F2@-1,動詞%F2@0,名詞%F2@1 *
ます 3500 助動詞 * 助動詞-マス 終止形-一般 ます マス * 動詞%F4@1 *
た 3000 助動詞 * 助動詞-タ 終止形-一般 た タ * 動詞%F2@1,形容詞%F4@-2 *
食べ 3700 動詞 一般 下一段-バ行 連用形-一般 食べる タベ 2 C1 M4@1
食べよう 3700 動詞 一般 下一段-バ行 意志推量形 食べる タベヨー 2 C1 M1@1
赤かっ 3700 形容詞 一般 形容詞 連用形-促音便 赤い アカカッ 0 C2 M2@2
。 0 補助記号 句点 * * 。 * * * *
"""


def unidic_csv(words=_WORDS):
    out = io.StringIO()
    for line in words.strip().splitlines():
        row = ["*"] * 33
        for column, field in zip((0, 3, 4, 5, 8, 9, 11, 13, 28, 29, 30), line.split(), strict=True):
            row[column] = field
        csv.writer(out).writerow(row)
    return out.getvalue()


def lexicon_of(entries, folder, combine_accents=False):
    build_lexicon(entries, folder, combine_accents)
    return Lexicon.load(folder, unknown_words=False)


def reads(lexicon, text, marked):
    return accepts(lexicon.read(plain_text(text)), parse_morae(marked))


def posterior(*frames):
    """Each frame is a label, or probabilities by label. "" is the blank."""
    frames = [{frame: 1.0} if isinstance(frame, str) else frame for frame in frames]
    labels = sorted({label for frame in frames for label in frame} - {""})
    probs = [[frame.get(label, 1e-30) for label in (*labels, "")] for frame in frames]
    return Posterior(np.log(np.array(probs, np.float32).reshape(-1, len(labels) + 1)), labels)


def spoken(marked):
    """Frames that leave no doubt."""
    return [frame for mora in parse_morae(marked) for frame in (mora, "")]
