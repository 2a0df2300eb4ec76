"""The typed form of an experiment's configuration. Unknown keys are errors."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Stage = Literal["manifests", "curate", "tokenizer", "train", "evaluate"]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]  # becomes a file name


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Paths(Section):
    data: Path
    run: Path


class Corpus(Section):
    kind: str | None = None  # the module that reads it; by default, its own name
    source: Path | None = None
    manifests: Path | None = None  # by default, paths.data/manifests/<name>
    options: dict[str, Any] = {}


class Dataset(Section):
    """One split of a corpus."""

    corpus: str | None = None  # by default, its own name
    split: Name
    limit: PositiveInt | None = None  # use only the first clips


class TrainingSet(Dataset):
    weight: PositiveFloat | None = None  # share of the clips drawn; by default, its size


class Data(Section):
    corpora: dict[Name, Corpus]
    train: Annotated[dict[Name, TrainingSet], Field(min_length=1)]
    validation: Annotated[dict[Name, Dataset], Field(min_length=1)]
    test: dict[Name, Dataset]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, dataset in (*self.train.items(), *self.validation.items(), *self.test.items()):
            if (dataset.corpus or name) not in self.corpora:
                raise ValueError(f"the corpus '{dataset.corpus or name}' is not in data.corpora")
        if len({dataset.weight is None for dataset in self.train.values()}) > 1:
            raise ValueError("give every training set a weight, or none")
        return self


class Shards(Section):
    clips_per_shard: PositiveInt
    keep_punctuation: bool


class Tokenizer(Section):
    vocab_size: Annotated[int, Field(ge=16)]
    type: Literal["bpe", "unigram"]
    max_piece_length: PositiveInt
    max_sentences: PositiveInt


class Optim(Section):
    lr: PositiveFloat
    warmup_steps: PositiveInt
    min_lr: NonNegativeFloat
    betas: tuple[Fraction, Fraction]
    weight_decay: NonNegativeFloat
    clip_norm: PositiveFloat
    ema_decay: Fraction
    init: Literal["calibrated", "nemo"]
    context_warmup_steps: NonNegativeInt


class Loader(Section):
    batch_seconds: PositiveFloat
    n_buckets: PositiveInt
    window_clips: PositiveInt
    max_clip_seconds: PositiveFloat
    n_workers: NonNegativeInt


class Trainer(Section):
    accelerator: Literal["auto", "cpu", "cuda"]
    devices: PositiveInt
    num_nodes: PositiveInt
    precision: Literal["auto", "32-true", "bf16-mixed"]
    max_steps: PositiveInt
    validate_every_steps: PositiveInt
    checkpoint_every_steps: PositiveInt
    log_every_steps: PositiveInt
    loader: Loader


class Logger(Section):
    kind: Literal["local", "tensorboard"]


class Evaluate(Section):
    model: str
    lookaheads_ms: Annotated[list[int], Field(min_length=1)] | None
    decoders: Annotated[list[Literal["rnnt", "ctc"]], Field(min_length=1)]
    batch_seconds: PositiveFloat
    fold_case: bool
    device: Literal["auto", "cpu", "cuda"]


class Experiment(Section):
    name: Name
    seed: NonNegativeInt
    stages: list[Stage]
    paths: Paths
    data: Data
    shards: Shards
    tokenizer: Tokenizer
    model: dict[str, Any]  # NeMo's own configuration
    optim: Optim
    trainer: Trainer
    logger: Logger
    evaluate: Evaluate
