"""What the streaming runtime needs to know of a model, apart from its weights."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from nemo_ext.accent.spec import SECTION, AccentSpec
from nemo_ext.errors import InputError, require_sizes

SAMPLE_RATE = 16_000  # not from nemo_ext.audio: the streaming step must import without PyAV

Decoder = Literal["rnnt", "ctc"]  # to text
AnyDecoder = Literal[Decoder, "accent"]  # or to accent-marked morae
Precision = Literal["int8", "fp32"]  # on a CPU

# Setting: (NeMo's default, the values that the streaming step implements).
_SUPPORTED: dict[str, tuple[Any, tuple[Any, ...]]] = {
    "preprocessor.sample_rate": (16_000, (SAMPLE_RATE,)),
    "preprocessor.normalize": ("per_feature", ("NA", "None", "none", "", None, False)),
    "preprocessor.log": (True, (True,)),
    "preprocessor.log_zero_guard_type": ("add", ("add",)),
    "preprocessor.log_zero_guard_value": (2**-24, (2**-24,)),
    "preprocessor.mag_power": (2, (2,)),
    "preprocessor.exact_pad": (False, (False,)),
    "preprocessor.frame_splicing": (1, (1,)),
    "encoder.att_context_style": ("regular", ("chunked_limited",)),
    "encoder.subsampling": ("striding", ("dw_striding",)),
    "encoder.causal_downsampling": (False, (True,)),
    "encoder.self_attention_model": ("rel_pos", ("rel_pos",)),
    "encoder.conv_context_size": (None, ("causal",)),
    "encoder.conv_norm_type": ("batch_norm", ("layer_norm", "batch_norm")),
    "encoder.reduction": (None, (None,)),
    "encoder.feat_out": (-1, (-1,)),
    "decoder.blank_as_pad": (True, (True,)),
    "decoder.normalization_mode": (None, (None,)),
    "joint.jointnet.activation": (None, ("relu",)),
    "joint.num_extra_outputs": (0, (0,)),
}
_RANGES = {
    "hop": (80, 640),
    "window": (80, 2048),
    "n_fft": (80, 2048),
    "subsampling": (4, 16),
    "left": (1, 1024),
    "right": (0, 256),
    "n_layers": (1, 64),
    "n_heads": (1, 64),
    "width": (1, 2048),
    "conv_kernel": (2, 128),
    "predictor_layers": (1, 8),
    "predictor_width": (1, 4096),
    "max_symbols": (1, 100),
}


@dataclass(frozen=True, slots=True)
class Context:
    """An attention context, in encoder frames. A frame sees its own chunk and `left` before it."""

    left: int
    right: int

    @property
    def chunk(self) -> int:
        return self.right + 1


@dataclass(frozen=True)
class Framing:
    """How samples become encoder frames."""

    hop: int  # samples per mel frame
    window: int  # samples that a mel frame is made from
    n_fft: int
    preemphasis: float
    subsampling: int  # mel frames per encoder frame
    contexts: tuple[Context, ...]  # the first is the default

    @property
    def frame_samples(self) -> int:
        return self.hop * self.subsampling

    @property
    def frame_seconds(self) -> float:
        return self.frame_samples / SAMPLE_RATE

    @property
    def window_hops(self) -> int:
        return -(-self.window // self.hop)

    def step_samples(self, n_frames: int) -> int:
        """The length of the encoder's input, for a step of so many frames."""
        return ((n_frames - 1) * self.subsampling + self.mel_reach + self.window_hops) * self.hop

    @property
    def n_halvings(self) -> int:
        return self.subsampling.bit_length() - 1

    @property
    def mel_reach(self) -> int:
        """Encoder frame j is made from mel frame `subsampling * j` and this many before it."""
        return 2 * (self.subsampling - 1)

    @property
    def lookaheads_ms(self) -> list[int]:
        return [round(context.right * self.frame_seconds * 1000) for context in self.contexts]

    def context(self, lookahead_ms: int | None) -> Context:
        if lookahead_ms is None:
            return self.contexts[0]
        if lookahead_ms not in self.lookaheads_ms:
            offered = ", ".join(map(str, self.lookaheads_ms))
            raise InputError(f"the model has no look-ahead of {lookahead_ms} ms; it has {offered}")
        return self.contexts[self.lookaheads_ms.index(lookahead_ms)]

    def n_frames(self, n_mel_frames: int) -> int:
        """Encoder frames of a whole recording. NeMo pads each halving by one frame at the end."""
        for _ in range(self.n_halvings):
            n_mel_frames = n_mel_frames // 2 + 1
        return n_mel_frames


@dataclass(frozen=True)
class ModelSpec(Framing):
    """A cache-aware hybrid FastConformer."""

    n_layers: int
    n_heads: int
    width: int
    conv_kernel: int
    xscaling: bool
    predictor_layers: int
    predictor_width: int
    blank: int  # the token after the vocabulary's last
    max_symbols: int  # tokens per frame
    accent: AccentSpec | None = None

    def __post_init__(self) -> None:
        for sizes in (vars(self), *map(asdict, self.contexts)):
            require_sizes(sizes, _RANGES)

    @classmethod
    def from_nemo(cls, config: dict[str, Any]) -> Self:
        try:
            return cls._from_nemo(config)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"its config is damaged ({error})") from None

    @classmethod
    def _from_nemo(cls, config: dict[str, Any]) -> Self:
        def setting(key: str, default: Any) -> Any:
            *sections, name = key.split(".")
            node = config
            for section in sections:
                node = node.get(section) or {}
            return node.get(name, default)

        if accent := frozen_accent(config):
            raise InputError(f"its encoder is {accent.encoder}; this needs a FastConformer")
        if "joint" not in config or "aux_ctc" not in config:
            raise InputError("not a hybrid RNNT/CTC model")
        for key, (default, supported) in _SUPPORTED.items():
            if (value := setting(key, default)) not in supported:
                raise InputError(f"cannot be streamed: {key} is {value}, not {supported[0]}")
        sizes = setting("encoder.att_context_size", None) or [-1, -1]
        sizes = sizes if isinstance(sizes[0], list) else [sizes]
        contexts = tuple(Context(*size) for size in sizes if size[0] > 0 <= size[1])
        if not contexts:
            raise InputError("cannot be streamed: its attention context is unlimited")
        window = int(float(setting("preprocessor.window_size", 0.02)) * SAMPLE_RATE)
        return cls(
            hop=int(float(setting("preprocessor.window_stride", 0.01)) * SAMPLE_RATE),
            window=window,
            n_fft=setting("preprocessor.n_fft", None) or 1 << (window - 1).bit_length(),
            preemphasis=float(setting("preprocessor.preemph", 0.97) or 0),
            subsampling=setting("encoder.subsampling_factor", 4),
            n_layers=config["encoder"]["n_layers"],
            n_heads=setting("encoder.n_heads", 4),
            width=config["encoder"]["d_model"],
            conv_kernel=setting("encoder.conv_kernel_size", 31),
            xscaling=setting("encoder.xscaling", True),
            contexts=contexts,
            predictor_layers=config["decoder"]["prednet"]["pred_rnn_layers"],
            predictor_width=config["decoder"]["prednet"]["pred_hidden"],
            blank=config["decoder"]["vocab_size"],
            max_symbols=setting("decoding.greedy.max_symbols", None) or 10,
            accent=AccentSpec.of(config),
        )

    def as_fields(self) -> dict[str, Any]:
        return asdict(self) | {SECTION: self.accent and self.accent.as_section()}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        contexts = tuple(Context(**context) for context in fields["contexts"])
        spec = cls(**{**fields, "contexts": contexts, SECTION: AccentSpec.of(fields)})
        return replace(spec, preemphasis=float(spec.preemphasis))


def frozen_accent(config: dict[str, Any]) -> AccentSpec | None:
    """Of a model whose accent heads sit on a frozen encoder."""
    accent = AccentSpec.of(config)
    return accent if accent and accent.pretrained else None
