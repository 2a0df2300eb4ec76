"""The part of a stranger's model configuration that NeMo may be given.

NeMo 3.0's own check is not enough. It lets a `_target_` be any torch module, dataset, logger, or
function of `asr.parts`, some of which write files. It also resolves `${oc.env:...}`, and opens any
path that is named as a tokenizer or language model, which saving then packs into the new file.
"""

from collections.abc import Iterator
from typing import Any

from omegaconf import MISSING, DictConfig, OmegaConf

from nemo_ext.errors import InputError
from nemo_ext.text.vocabulary import Vocabulary

_MODULE_SECTIONS = ("preprocessor", "spec_augment", "encoder", "decoder", "joint")
_PLAIN_SECTIONS = ("sample_rate", "labels", "model_defaults", "loss")
_MODULES = {
    f"nemo.collections.asr.modules.{place}{name}"
    for file, names in {
        "audio_preprocessing": ("AudioToMelSpectrogramPreprocessor", "SpectrogramAugmentation"),
        "conformer_encoder": ("ConformerEncoder",),
        "conv_asr": ("ConvASREncoder", "ConvASRDecoder"),
        "rnnt": ("RNNTDecoder", "StatelessTransducerDecoder", "RNNTJoint"),
    }.items()
    for name in names
    for place in ("", f"{file}.")
}
_NAMES_CODE = ("_target_", "target", "cls", "params")  # the last two are Hydra 0.x's
_OF_THE_ARCHITECTURE = ("model_type", "durations", "big_blank_durations")  # under `decoding`
_MAX_SIZE = 16_384
_LIMITS = {
    **dict.fromkeys(("n_layers", "pred_rnn_layers", "repeat", "context_size"), 128),
    "window_size": 1,  # seconds
    "subsampling_factor": 16,
    "conv_kernel_size": 128,
    **dict.fromkeys(("sample_rate", "vocab_size", "num_classes"), 100_000),
}


def vetted(config: dict[str, Any], n_bytes: int) -> dict[str, Any]:
    """The architecture alone, with greedy decoding and no tokenizer, data or optimiser.

    `n_bytes` is the size of the model's file.
    """
    kept = {key: config[key] for key in _PLAIN_SECTIONS if key in config}
    decoding = _section(config, "decoding")
    kept["decoding"] = {key: decoding[key] for key in _OF_THE_ARCHITECTURE if key in decoding}
    kept["decoding"] |= {"strategy": "greedy_batch", "greedy": {"max_symbols": 10}}
    refuse_code(kept)
    kept |= {key: _module(config, key) for key in _MODULE_SECTIONS if config.get(key)}
    if ctc := _section(config, "aux_ctc"):
        kept["aux_ctc"] = {
            "decoder": _module(ctc, "decoder"),
            "decoding": {"strategy": "greedy_batch"},
        }
    _refuse_oversize(kept, n_bytes)
    return kept


def _refuse_oversize(config: dict[str, Any], n_bytes: int) -> None:
    """NeMo builds every layer before it looks at the weights."""
    for key, value in _entries(config):
        if isinstance(value, int | float) and abs(value) > _LIMITS.get(key, _MAX_SIZE):
            raise InputError(f"its {key} is {value!s:.20}, beyond {_LIMITS.get(key, _MAX_SIZE)}")
    encoder, predictor = _section(config, "encoder"), _section(config, "decoder").get("prednet")
    # Stacks of layers, as their number of square matrices and their width.
    try:
        stacks = [(block["repeat"], block["filters"]) for block in encoder.get("jasper", ())]
        if "d_model" in encoder:
            n_matrices = 4 * max(1, encoder.get("ff_expansion_factor", 4))
            stacks.append((n_matrices * encoder["n_layers"], encoder["d_model"]))
        if "striding" in str(encoder.get("subsampling")):
            stacks.append((1, max(0, encoder.get("subsampling_conv_channels", 0))))
        if predictor:
            stacks.append((predictor.get("pred_rnn_layers", 1), predictor["pred_hidden"]))
        n_weights = sum(abs(int(count)) * int(width) ** 2 for count, width in stacks)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"its config is damaged ({error})") from None
    if n_weights > n_bytes:
        raise InputError("its config describes a larger model than the file holds")


def refuse_code(node: Any) -> None:
    """Only plain values pass, which neither Hydra nor OmegaConf would act on."""
    for key, value in _entries(node):
        if key in _NAMES_CODE or _is_resolved(value):
            raise InputError(f"its settings could run code or read files ({key}: {value!s:.80})")


def nemo_config(config: dict[str, Any], tokenizer: bytes | None = None) -> DictConfig:
    """Every model is built from this. Even our own config holds text from corpora, as labels."""
    for key, value in _entries(config):
        if _is_resolved(value):
            raise InputError(f"{value!r:.80}, in the model's {key}, could run code or read files")
    if tokenizer is not None:
        vetted_vocabulary(tokenizer)
    return OmegaConf.create(config)


def vetted_vocabulary(tokenizer: bytes) -> Vocabulary:
    """NeMo copies the pieces into the config, where they are resolved like any setting."""
    try:
        pieces = (vocabulary := Vocabulary(tokenizer)).scores()
    except RuntimeError, UnicodeError:
        raise InputError("its tokenizer is damaged") from None
    for piece, _ in pieces:
        if _is_resolved(piece):
            raise InputError(f"the tokenizer's piece {piece!r:.80} could run code or read files")
        if piece == MISSING:
            raise InputError(f"NeMo would take the tokenizer's piece {piece} for a missing setting")
    return vocabulary


def _is_resolved(value: Any) -> bool:
    return isinstance(value, str) and "${" in value


def _entries(node: Any, name: Any = "") -> Iterator[tuple[Any, Any]]:
    yield name, node
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _entries(value, key)
    elif isinstance(node, list | tuple):
        for value in node:
            yield from _entries(value, name)


def _section(config: dict[str, Any], key: str) -> dict[str, Any]:
    # NeMo would parse a string as more YAML.
    if not isinstance(section := config.get(key) or {}, dict):
        raise InputError(f"not a NeMo ASR model ({key} is no section)")
    return section


def _module(config: dict[str, Any], key: str) -> dict[str, Any]:
    arguments = dict(_section(config, key))
    if (target := str(arguments.pop("_target_", None))) not in _MODULES:
        raise InputError(
            f"its {key} is {target:.80}, which is not a module that is known to be safe"
        )
    refuse_code(arguments)
    return {"_target_": target, **arguments}
