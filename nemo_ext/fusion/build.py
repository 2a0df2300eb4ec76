"""Compile a lexicon, once."""

from collections.abc import Iterable
from pathlib import Path

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, locked, refuse_other_files, sha256
from nemo_ext.fusion.entries import Entry, find_unidic, read_unidic
from nemo_ext.fusion.stored import FORMAT_VERSION, StoredLexicon, stored_names
from nemo_ext.fusion.transducers import WordCompiler
from nemo_ext.fusion.unknown import add_unknown_words


def build_lexicon(source: Path | Iterable[Entry], out: Path, combine_accents: bool = True) -> None:
    """`source` is UniDic's lex.csv or lex.csv.xz, a folder that holds one, or the entries."""
    refuse_other_files(out, stored_names(out))
    entries, name = source, "the lexicon's source"
    if isinstance(entries, Path):
        entries, name = read_unidic(find_unidic(entries)), str(source)
        log.info(f"Building a lexicon from {name}")
    compiler = WordCompiler()
    if not compiler.add_entries(entries, combine_accents):
        raise InputError(f"{name}: no word has a pronunciation in katakana")
    # Always stored: only texts that are marked for it at decoding can enter this path.
    add_unknown_words(compiler, combine_accents)
    words, morae = compiler.graph().to_bytes(), sorted(compiler.morae)
    StoredLexicon(words, compiler.step_table(), morae, combine_accents).write(out)


def cached_lexicon(source: Path | Iterable[Entry], root: Path, combine_accents: bool) -> Path:
    """A folder under `root` that is named after its inputs, and built if it is missing."""
    content: object
    if isinstance(source, Path):
        content = sha256(find_unidic(source))
    else:
        content = source = sorted(set(source))
    folder = root / f"lexicon-{fingerprint(FORMAT_VERSION, content, combine_accents)}"
    if not folder.is_dir():
        with locked(folder):
            if not folder.is_dir():
                build_lexicon(source, folder, combine_accents)
    return folder
