"""One loader worker's speed and padding: ours and NeMo's, on the same Shar shards."""

import time
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.config import load_experiment
from nemo_ext.curation.tokenizer import MODEL
from nemo_ext.stages import Recipe
from nemo_ext.text.vocabulary import Vocabulary

_BATCH_SECONDS = 600
_N_BATCHES = 60
_WINDOW_CLIPS = 10_000  # a small corpus is repeated to fill it, as a large one would


class Loading(NamedTuple):
    rtfx: float
    padding: float  # a fraction of the batches' samples


def ours(common_voice: Path, scratch: Path) -> Loading:
    from nemo_ext.training.data import TextCollator, TrainingBatches
    from nemo_ext.training.order import BatchLimit, DataOrder, Position, Source

    recipe = _recipe(common_voice, scratch)
    [shards], loader = recipe.plan.training.values(), recipe.experiment.trainer.loader
    sources = [Source(str(n), shards, 1) for n in range(1 + _WINDOW_CLIPS // shards.n_clips)]
    vocabulary = Vocabulary((recipe.run.tokenizer / MODEL).read_bytes())
    order = DataOrder(sources, loader, BatchLimit(_BATCH_SECONDS), 0, vocabulary.covers)
    return _measure(
        batch.n_samples
        for batch in TrainingBatches(order, TextCollator(vocabulary), Position(), 0, 1)
    )


def stock(common_voice: Path, scratch: Path) -> Loading:
    import nemo_ext.models.hybrid  # noqa: F401  (quietens NeMo)

    # isort: split
    from nemo.collections.asr.data.audio_to_text_lhotse import LhotseSpeechToTextBpeDataset
    from nemo.collections.common.data.lhotse import get_lhotse_dataloader_from_config
    from nemo.collections.common.tokenizers import SentencePieceTokenizer

    warnings.simplefilter("ignore")
    recipe = _recipe(common_voice, scratch)
    [shards], loader = recipe.plan.training.values(), recipe.experiment.trainer.loader
    tokenizer = SentencePieceTokenizer(str(recipe.run.tokenizer / MODEL))
    config = {
        "shar_path": str(shards.folder / "shar"),
        "sample_rate": SAMPLE_RATE,
        "batch_duration": _BATCH_SECONDS,
        "use_bucketing": True,
        "num_buckets": loader.n_buckets,
        "bucket_buffer_size": _WINDOW_CLIPS,
        "concurrent_bucketing": False,  # its thread would read ahead outside the timed stretch
        "shuffle": True,
        "shuffle_buffer_size": 100,
        "num_workers": 0,
    }
    dataset = LhotseSpeechToTextBpeDataset(tokenizer)
    batches = get_lhotse_dataloader_from_config(config, 0, 1, dataset, tokenizer)
    return _measure(batch[1] for batch in batches)


def _recipe(common_voice: Path, scratch: Path) -> Recipe:
    overrides = [f"data.corpora.commonvoice.source={common_voice}", f"paths.data={scratch}"]
    overrides += [f"paths.runs={scratch}", f"data.train.commonvoice.limit={_WINDOW_CLIPS}"]
    recipe = Recipe(load_experiment("commonvoice", overrides))
    recipe.tokenizer()
    return recipe


def _measure(lengths: Iterator[Tensor]) -> Loading:
    """`lengths` gives each batch's samples per clip. The first fills the buffers, untimed."""
    torch.set_num_threads(1)
    next(lengths)
    started = time.perf_counter()
    batches = list(islice(lengths, _N_BATCHES))
    elapsed = time.perf_counter() - started
    n_real = sum(int(batch.sum()) for batch in batches)
    n_padded = sum(int(batch.max()) * len(batch) for batch in batches)
    return Loading(n_real / SAMPLE_RATE / elapsed, 1 - n_real / n_padded)
