"""The typed form of an experiment's configuration. Unknown keys are errors."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from nemo_ext.accent.augment import Augment
from nemo_ext.accent.spec import Encoder, Head, Trunk
from nemo_ext.fusion.options import Pruning, Strategy
from nemo_ext.run_folder import RunFolder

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
Overlap = Literal["clip", "talk", "speaker", "sentence", "reading"]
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

    @model_validator(mode="after")
    def _take_a_folder_for_a_list(self) -> Self:
        is_folder = self.kind == "list" and self.source and self.source.is_dir()
        return self.model_copy(update={"kind": "folder"}) if is_folder else self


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
    accents: bool = True  # false if its speakers' accents are not its labels', though the morae are
    cer_below: Annotated[float, Field(gt=0, le=1)] | None = None
    bands: Annotated[list[Band], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(low.up_to >= high.up_to for low, high in pairwise(self.bands or ())):
            raise ValueError("the bands' limits must rise")
        return self


class ValidationSet(Dataset):
    scores_text: bool = True  # false for a set that is only for the accent heads' morae


class EvaluationSet(ValidationSet):
    held_out: bool = True  # false for a set that is meant to be trained on as well


class Data(Section):
    corpora: dict[Name, Corpus]
    train: dict[Name, TrainingSet]
    validation: dict[Name, ValidationSet]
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


class Accent(Section):
    encoder: Encoder
    pretrained: str | None
    train_encoder: bool
    trunk: Trunk
    factorised: bool
    weights: dict[Head, NonNegativeFloat]
    pitch_tracker: Literal["harvest", "dio"]
    augment: Augment
    stored_views: PositiveInt | None
    decoding: Strategy

    @property
    def heads(self) -> tuple[Head, ...]:
        return tuple(head for head in get_args(Head) if self.weights.get(head))

    @property
    def is_frozen(self) -> bool:
        return self.encoder != "fastconformer"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not {"pa", "tt"} & set(self.heads):
            raise ValueError("weights must be above 0 for pa or tt")
        if self.is_frozen != bool(self.pretrained):
            raise ValueError("pretrained names a frozen encoder; a FastConformer is parent.model")
        if self.encoder == "whisper" and self.trunk.kind != "conv":
            raise ValueError("Whisper's encoder takes a conv trunk")
        if self.is_frozen and self.train_encoder:
            raise ValueError("train_encoder is for a FastConformer")
        if not self.is_frozen and (self.stored_views or self.trunk.kind != "conv"):
            raise ValueError("a FastConformer takes a conv trunk, and no stored_views")
        return self


class Optim(Section):
    decay: Literal["noam", "cosine"]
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
    max_batch_clips: PositiveInt | None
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


class Evaluate(Section):
    model: str
    lookaheads_ms: Annotated[list[int], Field(min_length=1)] | None
    decoders: list[Literal["rnnt", "ctc"]]  # none for a model that has only accent heads
    batch_seconds: PositiveFloat
    fold_case: bool
    # The accent report's rows. Null clears those of the experiment that this one starts from.
    morae: Annotated[dict[Name, Decoding], BeforeValidator(lambda rows: rows or {})]
    device: Literal["auto", "cpu", "cuda"]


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
    then: list[str]
    stages: list[Stage]
    paths: Paths
    data: Data
    curation: Curation
    shards: Shards
    tokenizer: Tokenizer
    parent: Parent
    model: dict[str, Any]  # NeMo's own configuration
    accent: Accent | None
    optim: Optim
    trainer: Trainer
    logger: Logger
    lexicon: Lexicon
    fusion: Fusion
    evaluate: Evaluate
    publish: Publish

    @property
    def trains_text(self) -> bool:
        return not self.accent or self.accent.train_encoder

    @property
    def has_fastconformer(self) -> bool:
        return not (self.accent and self.accent.is_frozen)

    @property
    def evaluates_own_model(self) -> bool:
        return RunFolder(self.paths.run).is_named_by(self.evaluate.model)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.has_fastconformer and not self.model:
            raise ValueError("model=none is for accent heads on a frozen encoder")
        if self.accent and self.accent.is_frozen:
            if self.parent.model or self.optim.decay == "noam":
                raise ValueError("parent.model and optim.decay=noam are for a FastConformer")
            if self.accent.stored_views and self.trainer.loader.join_share:
                raise ValueError("accent.stored_views needs trainer.loader.join_share=0")
        elif not self.trains_text and not (self.parent.model and self.parent.tokenizer == "keep"):
            raise ValueError(
                "accent heads go on a trained model: set parent.model, and keep its tokenizer"
            )
        return self
