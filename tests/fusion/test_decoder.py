import subprocess
import sys
import time

import numpy as np
import pytest

from nemo_ext.errors import InputError
from nemo_ext.fusion.decoder import Decoded, MoraDecoder
from nemo_ext.fusion.options import Pruning
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.text.morae import parse_morae
from tests.fusion.small import posterior, spoken

# ハシ or ハ'シ, and then デス with a doubtful vowel.
DOUBTFUL = [{"ハ": 0.6, "ハ'": 0.4}, "シ", "", {"ダ": 0.7, "デ": 0.3}, "ス"]
KANA = [chr(code) for code in range(ord("ァ"), ord("ヴ") + 1)]


def heard(lexicon, frames, text):
    decoded = MoraDecoder("fusion", lexicon).decode(posterior(*frames), text)
    return "".join(decoded.morae), decoded.outcome


def test_the_text_settles_morae_and_accent(paper):
    assert heard(paper, DOUBTFUL, "箸です") == ("ハ'シデス", "changed")
    assert heard(paper, DOUBTFUL, "端です") == ("ハシデス", "changed")
    assert heard(paper, spoken("ハシデス"), "端です") == ("ハシデス", "agreed")
    assert heard(paper, DOUBTFUL, "東京") == ("ハシダス", "fallback")


@pytest.mark.parametrize("name", ["paper", "extended"])
def test_a_tt_head_is_weighed_with_the_speech(name, request):
    lexicon = request.getfixturevalue(name)
    for doubt, expected in ((0.8, "ハ'シガ"), (0.5, "ハシガ")):
        text = posterior("", {"箸": doubt, "端": 1 - doubt}, "", "", "が", {"が": 0.5, "": 0.5}, "")
        assert heard(lexicon, [*DOUBTFUL[:2], "ガ"], text)[0] == expected


def test_text_is_read_as_whisper_writes_it(paper):
    frames = spoken("ピーシ'ーワサンパーセ'ントデス")
    assert heard(paper, frames, " 「Pc」は、 3% です。")[1] == "agreed"


def test_one_unknown_name_does_not_void_the_sentence(combining, extended):
    frames = [*spoken("サ'イトーノ"), *DOUBTFUL]
    for name in ("齋藤", "サイトー", "さいとう", "Saito"):
        assert heard(combining, frames, name + "の箸です")[1] == "fallback"
        assert heard(extended, frames, name + "の箸です") == ("サ'イトオノハ'シデス", "changed")


@pytest.mark.parametrize("text", ["たなか", "齋", "齋藤一郎太", ""])
def test_the_unknown_path_keeps_to_the_kana_and_to_a_likely_length(extended, text):
    assert heard(extended, spoken("サ'イトー"), text)[1] == "fallback"


def test_a_name_with_an_unlisted_reading_leaves_the_rest_to_the_lexicon(extended):
    frames = [*spoken("ミナ'トノ"), *DOUBTFUL]
    assert heard(extended, frames, "水都の箸です")[0] == "ミナ'トノハ'シデス"


def test_a_known_word_is_not_overruled_by_the_unknown_path(extended):
    assert heard(extended, [{"カ": 0.98, "ハ'": 0.02}, "シ"], "箸")[0] == "ハ'シ"


def flat(labels, n_frames):
    return Posterior(np.full((n_frames, len(labels) + 1), -np.log(len(labels) + 1), "f"), labels)


@pytest.mark.parametrize(
    ("pa", "text"),
    [
        (flat(KANA, 250), flat(KANA, 250)),
        (posterior(*spoken("ハ'シデス")), flat(KANA[:6], 250)),
        (flat([*KANA, "ハ'"], 20), "箸です"),
        (posterior(*spoken("ハ'シデス") * 188), "箸です" * 188),  # 60 s
        (posterior(*spoken("ハ'シデス")), "箸です" * 10_000),
        (posterior(), "箸"),
        (posterior("", ""), "箸"),
        (posterior("ハ"), posterior()),
        (posterior("ハ"), posterior("", "")),
        (Posterior(np.full((3, 2), np.nan, "f"), ["ハ"]), "箸"),
    ],
)
def test_hopeless_input_falls_back_within_a_second(extended, pa, text):
    started = time.process_time()
    assert MoraDecoder("fusion", extended).decode(pa, text) == Decoded(pa.greedy(), "fallback")
    assert time.process_time() - started < 1


def test_half_a_minute_of_doubt_is_still_fused(extended):
    decoded = MoraDecoder("fusion", extended).decode(
        posterior(*[*DOUBTFUL, *[""] * 10] * 50), "箸です。" * 50
    )
    assert decoded.morae == parse_morae("ハ'シデス") * 50


def test_the_beam_limits_what_fusion_can_recover(paper):
    pa = posterior({"カ": 0.99, "ハ": 0.01}, "シ")
    assert MoraDecoder("cond", paper, Pruning(4, 1)).decode(pa, "端").outcome == "fallback"
    assert MoraDecoder("cond", paper, Pruning(5, 1)).decode(pa, "端").morae == ["ハ", "シ"]


def test_what_is_missing_is_named(paper):
    with pytest.raises(InputError, match="needs a lexicon"):
        MoraDecoder("fusion")
    with pytest.raises(InputError, match="choose from greedy, fusion, cond"):
        MoraDecoder("beam", paper)
    with pytest.raises(InputError, match="needs a TT head"):
        MoraDecoder("cond", paper).decode(posterior("ハ"), None)


def test_without_pynini_only_fusion_is_refused():
    code = """
import sys
sys.modules.update(dict.fromkeys(["pynini", "pywrapfst", "torch", "pydantic"]))
import numpy as np
from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.oracle import closest_phonetic
from nemo_ext.fusion.posterior import Posterior
decoded = MoraDecoder("greedy").decode(Posterior(np.eye(2), ["a"]), None)
print(decoded, len(closest_phonetic("a", [])))
MoraDecoder("fusion")
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "Decoded(morae=['a'], outcome='greedy') 1\n"
    assert "InputError: fusion needs pynini" in result.stderr
    assert 'pip install "kikitori[fusion]"' in result.stderr
    assert "conda-forge" in result.stderr
