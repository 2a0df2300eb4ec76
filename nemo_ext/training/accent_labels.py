"""The accent heads' inventories: whatever occurs in the training data, as in the paper."""

from collections.abc import Collection, Iterable
from typing import Any

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.curation.shards import ShardSet
from nemo_ext.errors import InputError
from nemo_ext.files import locked, read_document, write_document
from nemo_ext.settings import Experiment
from nemo_ext.text.morae import NUCLEUS
from nemo_ext.text.normalize import normalize_for_training

LABELS_VERSION = 1
_ADVICE = (
    "Give the corpus a `morae` column or the option morae=open_jtalk, or set accent.weights.pa=0"
)
# The paper's sizes, to measure a model before there is any data.
STAND_IN_LABELS = [str(n) for n in range(122)], [str(n) for n in range(2309)]


def text_tokens(text: str) -> str:
    """The TT head's labels: code points after NFKC, less spaces and punctuation."""
    return normalize_for_training(text, keep_punctuation=False).replace(" ", "")


def inventories(
    experiment: Experiment, training: Collection[ShardSet], validation: Collection[ShardSet]
) -> tuple[set[str], set[str]]:
    """The morae, and the characters."""
    assert experiment.accent is not None
    heads, morae, characters = experiment.accent.heads, set[str](), set[str]()
    for labels in map(_labels_in, training):
        morae.update(labels["morae"] if "pa" in heads else ())
        characters.update(labels["characters"] if "tt" in heads else ())
    if "pa" in heads and not morae:
        raise InputError(f"no training clip has accent labels. {_ADVICE}.")
    if "pa" in heads and not any(_labels_in(shards)["morae"] for shards in validation):
        raise InputError(f"no validation clip has accent labels. {_ADVICE}.")
    return morae, characters


def _labels_in(shards: ShardSet) -> dict[str, list[str]]:
    """Kept beside the shards, or every rank would read all of them at every start."""
    path = shards.folder / "labels.json"
    if not path.exists():
        with locked(path):
            if not path.exists():
                morae, characters = set[str](), set[str]()
                for clip in shards:
                    morae.update(mora.removesuffix(NUCLEUS) for mora in clip.morae or ())
                    characters.update(text_tokens(clip.text))
                found = {"morae": sorted(morae), "characters": sorted(characters)}
                write_document(path, LABELS_VERSION, found)
    return read_document(path, LABELS_VERSION)


def accent_section(
    experiment: Experiment, model: dict[str, Any], morae: Iterable[str], characters: Iterable[str]
) -> dict[str, Any]:
    config = experiment.accent
    assert config is not None
    if config.is_frozen:
        from nemo_ext.accent.frozen import frozen_widths

        width, spectrum_width = frozen_widths(config.encoder, config.pretrained)
    else:
        encoder = model["encoder"]
        width, spectrum_width = encoder["d_model"], encoder["feat_in"] * 8
        if encoder["subsampling_factor"] != 8:
            raise InputError("accent heads need a FastConformer with frames of 80 ms")
    return AccentSpec(
        encoder=config.encoder,
        pretrained=config.pretrained,
        encoder_width=width,
        trunk=config.trunk,
        heads=config.heads,
        factorised=config.factorised,
        morae=tuple(sorted(morae)),
        characters=tuple(sorted(characters)),
        strategy=config.decoding,
        pruning=experiment.fusion.pruning,
        spectrum_width=spectrum_width,
    ).as_section()
