import io
import random

import pytest
from sentencepiece import SentencePieceTrainer

from nemo_ext.text.vocabulary import Speller, Vocabulary

LINES = ["今日は New York へ行く。", "I like green tea", "お茶を 3 杯、飲みました。"]
PARTS = [*" ".join(LINES).split(), " ", " ", "鬱", "𠮷", "é", "Q"]


def train(**options):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(LINES * 5),
        model_writer=model,
        vocab_size=320,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    return Vocabulary(model.getvalue())


def spell(vocabulary, tokens):
    return list(map(Speller(vocabulary).add, tokens))


@pytest.mark.parametrize("add_dummy_prefix", [False, True])
@pytest.mark.parametrize("byte_fallback", [False, True])
def test_spelling_any_tokens_equals_decoding_them(byte_fallback, add_dummy_prefix):
    vocabulary = train(byte_fallback=byte_fallback, add_dummy_prefix=add_dummy_prefix)
    rng, textless = random.Random(0), [0, 1, 2, [p for p, _ in vocabulary.scores()].index("▁")]
    for _ in range(500):
        tokens = vocabulary.encode("".join(rng.choices(PARTS, k=rng.randrange(8))))
        for _ in range(rng.randrange(6)):
            stray = rng.choice([rng.randrange(len(vocabulary)), rng.choice(textless)])
            tokens.insert(rng.randint(0, len(tokens)), stray)
        tokens += vocabulary.encode("。")  # or the last bytes could be waiting for more
        assert "".join(spell(vocabulary, tokens)) == vocabulary.decode(tokens)


def test_a_character_in_bytes_comes_whole_with_its_last_byte():
    vocabulary = train(byte_fallback=True)
    assert spell(vocabulary, vocabulary.encode("𠮷")) == ["", "", "", "", "𠮷"]


def test_only_latin_words_keep_their_spaces():
    vocabulary = train()
    tokens = vocabulary.encode("今日は New York へ 行く。")
    assert "".join(spell(vocabulary, tokens)) == "今日はNew Yorkへ行く。"
