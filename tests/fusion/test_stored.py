"""A lexicon stores positions in lists that only the code has, so it must go on meaning the same.

If a change must break these tests, raise FORMAT_VERSION, and write `compiled` to `STORED`.
"""

from pathlib import Path

import numpy as np
import pytest

from nemo_ext.files import fingerprint
from nemo_ext.fusion.entries import read_unidic
from nemo_ext.fusion.grammar import Ending, Opening
from nemo_ext.fusion.junctions import JUNCTIONS
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.stored import FORMAT_VERSION, StoredLexicon
from nemo_ext.fusion.transducers import WordCompiler
from tests.fusion.small import reads, unidic_csv
from tests.support import write

STORED = Path(__file__).parents[1] / "stored" / "lexicon"
WORDS = """
ぽにょ 3000 名詞 普通名詞 * * ぽにょ ポニョ 2 C3 *
ぬべ 3000 動詞 一般 下一段-バ行 連用形-一般 ぬべる ヌベ 2 C1 M4@1
が 0 助詞 格助詞 * * が ガ * 名詞%F1 *
ます 3000 助動詞 * 助動詞-マス 終止形-一般 ます マス * 動詞%F4@1 *
"""


def compiled(folder):
    """Without the path for unknown words, which would take 170 kB."""
    compiler = WordCompiler()
    compiler.add_entries(read_unidic(write(folder / "lex.csv", unidic_csv(WORDS))), True)
    words, morae = compiler.graph().to_bytes(), sorted(compiler.morae)
    return StoredLexicon(words, compiler.step_table(), morae, combine_accents=True)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [("ぽにょが", "ポニョ'ガ", "ポ'ニョガ"), ("ぬべます", "ヌベマ'ス", "ヌベ'マス")],
)
def test_a_stored_lexicon_reads_as_it_did(text, right, wrong):
    lexicon = Lexicon.load(STORED, unknown_words=False)
    assert reads(lexicon, text, right)
    assert not reads(lexicon, text, wrong)


def test_the_same_words_give_the_same_tables(tmp_path):
    built, stored = compiled(tmp_path), StoredLexicon.read(STORED)
    np.testing.assert_array_equal(built.steps, stored.steps)
    assert (built.words, built.morae) == (stored.words, stored.morae)


def test_the_positions_that_those_words_do_not_use_have_not_moved():
    names = [[member.name for member in sorted(kind)] for kind in (Opening, Ending)]
    assert (FORMAT_VERSION, fingerprint(JUNCTIONS, names)) == (4, "777396ab8508")
