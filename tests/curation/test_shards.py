import shutil
from collections import namedtuple

import numpy as np
import pytest
from lhotse import CutSet

from nemo_ext.curation.tokenizer import MODEL, REPORT
from nemo_ext.errors import InputError
from nemo_ext.files import read_document
from nemo_ext.text.vocabulary import Vocabulary
from tests.support import tone

TEXTS = ["ＡＩは 便利 です。", "New York へ行く", "𠮷野家で3.5杯", "𩸽"]
ROWS = [{"text": text, "hertz": 200 + n} for n, text in enumerate(TEXTS)]


def test_lhotse_reads_the_shards_as_shar(own):
    shards = own(ROWS, "shards.clips_per_shard=3").datasets.training()["own"]
    cuts = list(CutSet.from_shar(in_dir=shards.folder / "shar"))
    assert [cut.supervisions[0].text for cut in cuts] == [
        "AIは便利です。",
        "New Yorkへ行く",
        *TEXTS[2:],
    ]
    for n, (cut, clip) in enumerate(zip(cuts, shards, strict=True)):
        np.testing.assert_array_equal(cut.load_audio()[0], clip.load())
        np.testing.assert_allclose(clip.load(), tone(2, hertz=200 + n)[:, 0], atol=1e-3)


def test_unfinished_shards_are_completed_without_redoing_the_rest(own):
    folder = own(ROWS, "shards.clips_per_shard=3").datasets.training()["own"].folder
    first, second = sorted((folder / "shar").glob("*.tar"))
    written, content = first.stat().st_mtime_ns, second.read_bytes()
    for path in (folder / "index.json", folder / "shar" / "cuts.000001.jsonl.gz"):
        path.unlink()
    second.write_bytes(content[:999])
    assert own(ROWS, "shards.clips_per_shard=3").datasets.training()["own"].n_clips == 4
    assert (first.stat().st_mtime_ns, second.read_bytes()) == (written, content)


def test_a_full_disk_is_refused_before_sharding(own, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(InputError, match=r"GB are needed for .* shards"):
        own(ROWS).curate()


def test_every_training_line_survives_the_tokenizer(own):
    recipe = own(ROWS)
    recipe.tokenizer()
    vocabulary = Vocabulary((recipe.run.tokenizer / MODEL).read_bytes())
    texts = [clip.text for clip in recipe.datasets.training()["own"]]
    assert [vocabulary.decode(vocabulary.encode(text)) for text in texts] == texts


def test_characters_that_do_not_fit_are_listed_and_their_clips_counted(own):
    rows = [{"text": "あいうえおかきくけこさし"}] * 3 + [{"text": "あ鬱鰐鮫"}]
    with pytest.raises(
        InputError, match=r"1 of 4 clips have characters .* \(鬱 鰐 鮫;.*vocab_size"
    ):
        own(rows, "tokenizer.vocab_size=16").tokenizer()
    recipe = own(rows, "tokenizer.vocab_size=16", "tokenizer.max_uncovered_share=0.25")
    recipe.tokenizer()
    assert read_document(recipe.run.tokenizer / REPORT, 1)["sets"]["own"]["rejected_clips"] == 1
