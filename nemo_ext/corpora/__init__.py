"""One module per corpus. Each has `read(source, **options)`, which yields its utterances."""

from importlib import import_module

from nemo_ext.corpora.utterance import Reader
from nemo_ext.errors import InputError

CORPORA = (
    "altered",
    "btsj",
    "commonvoice",
    "csj",
    "fleurs",
    "folder",
    "jsut",
    "kaldi",
    "kanjialive",
    "lhotse",
    "list",
    "msr86k",
    "nemo",
    "pjs",
    "reazonspeech",
    "spreds",
    "synthetic",
    "synthetic-words",
    "tedxjp10k",
    "tedxjp20h",
    "tofugu",
)
OWN_DATA = ("folder", "kaldi", "lhotse", "list", "nemo")
MADE_ON_THE_SPOT = ("altered", "synthetic", "synthetic-words")  # they write their own source
MAKING_VERSION = 1  # raise it when the same options would make those sound different
_MODULES = {
    "folder": "user_folder",
    "lhotse": "lhotse_manifest",
    "list": "user_list",
    "nemo": "nemo_manifest",
    "synthetic-words": "synthetic_words",
}


def reader(corpus: str) -> Reader:
    if corpus not in CORPORA:
        raise InputError(f"unknown corpus '{corpus}'; choose from {', '.join(CORPORA)}")
    return import_module(f"{__name__}.{_MODULES.get(corpus, corpus)}").read
