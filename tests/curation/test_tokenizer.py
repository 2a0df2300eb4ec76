import pytest

from nemo_ext.curation import tokenizer
from nemo_ext.models.vetting import vetted_vocabulary


@pytest.mark.parametrize("text", ["雨？？？", "雨${雪}"])
def test_no_text_teaches_a_piece_that_nemo_cannot_be_given(own, text):
    recipe = own([{"text": text}] * 3)
    model = tokenizer.train(recipe.datasets.training(), recipe.experiment.tokenizer)
    assert vetted_vocabulary(model).covers(text.replace("？", "?"))
