"""Files of `id<TAB>text` lines: references, and saved hypotheses."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.files import write_text
from nemo_ext.tables import SEPARATORS, MissingHeaderError, read_lines, read_table, split_line

_ALIASES = {
    **dict.fromkeys(("utt", "utt_id", "utterance_id", "key", "path", "audio", "file"), "id"),
    **dict.fromkeys(("sentence", "transcript", "transcription", "reference", "hypothesis"), "text"),
}


def write_transcripts(path: Path, texts: Mapping[str, str]) -> None:
    write_text(path, "".join(f"{id_}\t{' '.join(text.split())}\n" for id_, text in texts.items()))


def read_transcripts(path: Path) -> dict[str, str]:
    """Text by id. A header is optional, and a line with only an id has empty text."""
    try:
        table = read_table(path, ("id", "text"), aliases=_ALIASES)
        rows = [(row.line, row.cells["id"], row.cells["text"], row.surplus) for row in table]
    except MissingHeaderError:
        rows = list(_headless_rows(path))
    if not rows:
        raise InputError(f"{path}: the file has no transcripts")
    texts: dict[str, str] = {}
    for line, id_, text, has_surplus in rows:
        if has_surplus:
            raise InputError(f"{path}, line {line}: more columns than an id and its text")
        if not id_:
            raise InputError(f"{path}, line {line}: the id is missing")
        if id_ in texts:
            raise InputError(f"{path}, line {line}: the id '{id_}' is repeated")
        texts[id_] = text
    return texts


def read_pairs(references: Path, hypotheses: Path) -> dict[str, tuple[str, str]]:
    """(reference, hypothesis) by id. Scoring only the ids in common would flatter a system."""
    expected, found = read_transcripts(references), read_transcripts(hypotheses)
    if not any(expected.values()):
        raise InputError(f"{references}: no line has text; expected id<TAB>text")
    for path, other, missing in (
        (hypotheses, references, [id_ for id_ in expected if id_ not in found]),
        (references, hypotheses, [id_ for id_ in found if id_ not in expected]),
    ):
        if missing:
            raise InputError(
                f"{path} lacks {len(missing)} of the ids in {other}, such as '{missing[0]}'"
            )
    return {id_: (text, found[id_]) for id_, text in expected.items()}


def _headless_rows(path: Path) -> Iterator[tuple[int, str, str, bool]]:
    lines = list(read_lines(path))
    filled = [line for line in lines if line.strip()]
    # One tab settles it. Other separators also occur in text, so they must be on most lines.
    common = [
        s for s in SEPARATORS if sum(s in line for line in filled) > (s != "\t") * len(filled) / 2
    ]
    for number, line in enumerate(lines, 1):
        # With no separator, Kaldi's form: the id, a space, and the text.
        cells = split_line(line, common[0]) if common else line.strip().split(None, 1)
        if any(cells):
            yield number, cells[0], "".join(cells[1:2]), any(cells[2:])
