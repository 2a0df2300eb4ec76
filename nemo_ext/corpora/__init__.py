"""One module per corpus. Each has `read(source, **options)`, which yields its utterances."""

from importlib import import_module

from nemo_ext.corpora.utterance import Reader
from nemo_ext.errors import InputError

CORPORA = ("commonvoice", "synthetic")


def reader(corpus: str) -> Reader:
    if corpus not in CORPORA:
        raise InputError(f"unknown corpus '{corpus}'; choose from {', '.join(CORPORA)}")
    return import_module(f"{__name__}.{corpus}").read
