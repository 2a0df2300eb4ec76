"""The typed form of an experiment's configuration. Unknown keys are errors."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from nemo_ext.fusion.options import Pruning, Strategy

Stage = Literal[
    "manifests",
    "curate",
    "tokenizer",
    "lexicon",
    "preflight",
    "train",
    "evaluate",
    "export",
    "report",
    "publish",
]
Overlap = Literal["clip", "talk", "speaker", "sentence"]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]  # becomes a file name
Place = Annotated[Path, AfterValidator(Path.expanduser)]  # a shell leaves the ~ in key=~/folder


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Paths(Section):
    data: Place
    runs: Place
    run: Place


class Corpus(Section):
    kind: str | None = None  # the module that reads it; by default, its own name
    source: Place | None = None  # by default, paths.data/sources/<name>
    manifests: Place | None = None  # by default, paths.data/manifests/<name>
    options: dict[str, Any] = {}


class Dataset(Section):
    """One split of a corpus."""

    corpus: str | None = None  # by default, its own name
    split: Name
    limit: PositiveInt | None = None  # use only the first clips


class Band(Section):
    """Clips whose teacher CER is above the previous band's limit and at most `up_to`."""

    up_to: Annotated[float, Field(ge=0, le=1)]  # a fraction, like every rate
    weight: PositiveFloat


class TrainingSet(Dataset):
    weight: PositiveFloat | None = None  # share of the clips drawn; by default, from its size
    cer_below: Annotated[float, Field(gt=0, le=1)] | None = None
    bands: Annotated[list[Band], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(low.up_to >= high.up_to for low, high in pairwise(self.bands or ())):
            raise ValueError("the bands' limits must rise")
        return self


class EvaluationSet(Dataset):
    held_out: bool = True  # false for a set that is meant to be trained on as well


class Data(Section):
    corpora: dict[Name, Corpus]
    train: dict[Name, TrainingSet]
    validation: dict[Name, Dataset]
    test: dict[Name, EvaluationSet]
    size_exponent: NonNegativeFloat

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, dataset in (*self.train.items(), *self.validation.items(), *self.test.items()):
            if (dataset.corpus or name) not in self.corpora:
                raise ValueError(f"the corpus '{dataset.corpus or name}' is not in data.corpora")
        if len({dataset.weight is None for dataset in self.train.values()}) > 1:
            raise ValueError("give every training set a weight, or none")
        return self


class Curation(Section):
    teacher: str
    batch_seconds: PositiveFloat
    clips_per_chunk: PositiveInt
    exclude_shared: list[Overlap]


class Shards(Section):
    clips_per_shard: PositiveInt
    keep_punctuation: bool


class Tokenizer(Section):
    vocab_size: Annotated[int, Field(ge=16)]
    type: Literal["bpe", "unigram"]
    max_piece_length: Annotated[int, Field(ge=1, le=512)]
    max_sentences: PositiveInt
    max_uncovered_share: Annotated[float, Field(ge=0, le=1)]


class Parent(Section):
    model: str | None
    tokenizer: Literal["keep", "new"]


class Optim(Section):
    lr: PositiveFloat
    warmup_steps: PositiveInt
    min_lr: NonNegativeFloat
    betas: tuple[Fraction, Fraction]
    weight_decay: NonNegativeFloat
    clip_norm: PositiveFloat
    ema_decay: Fraction
    min_occupancy: Annotated[float, Field(ge=0, le=0.01)]
    init: Literal["calibrated", "nemo"]
    context_warmup_steps: NonNegativeInt


class Loader(Section):
    batch_seconds: PositiveFloat | Literal["auto"]
    max_auto_seconds: PositiveFloat
    n_buckets: PositiveInt
    window_clips: PositiveInt
    max_clip_seconds: PositiveFloat
    join_share: Annotated[float, Field(ge=0, le=1)]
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
    kind: Literal["local", "tensorboard", "wandb"]
    project: str = "kikitori"


class Evaluate(Section):
    model: str
    lookaheads_ms: Annotated[list[int], Field(min_length=1)] | None
    decoders: Annotated[list[Literal["rnnt", "ctc"]], Field(min_length=1)]
    batch_seconds: PositiveFloat
    fold_case: bool
    morae: dict[Name, Decoding]  # the rows of the accent report; none for a plain ASR model
    device: Literal["auto", "cpu", "cuda"]


class Lexicon(Section):
    source: Literal["corpora"] | Place  # UniDic, or the words of the experiment's own corpora
    user_dictionary: Place | None
    combine_accents: bool
    unknown_words: bool


class Decoding(Section):
    """One way to get morae."""

    strategy: Strategy | Literal["oracle"]
    # In place of the model's own TT head: another model, or a folder of <test set>.tsv.
    text: str | None = None
    phonetic: bool = False  # `text` holds IPA or kana, and not ordinary writing


class Fusion(Section):
    pa_beam: PositiveFloat = Pruning.pa_beam
    tt_beam: PositiveFloat = Pruning.tt_beam

    @property
    def pruning(self) -> Pruning:
        return Pruning(**self.model_dump())


class Publish(Section):
    folder: Path
    upload: bool
    hub_repo: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*/[\w.-]+$")] | None
    private: bool
    wandb_project: Name | None
    harmless_paths: list[Annotated[str, Field(min_length=2)]]
    max_quoted_characters: PositiveInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.upload and not (self.hub_repo or self.wandb_project):
            raise ValueError("upload is on, but neither hub_repo nor wandb_project is set")
        return self


class Experiment(Section):
    name: Name
    seed: NonNegativeInt
    after: list[str]
    stages: list[Stage]
    paths: Paths
    data: Data
    curation: Curation
    shards: Shards
    tokenizer: Tokenizer
    parent: Parent
    model: dict[str, Any]  # NeMo's own configuration
    optim: Optim
    trainer: Trainer
    logger: Logger
    lexicon: Lexicon
    fusion: Fusion
    evaluate: Evaluate
    publish: Publish
