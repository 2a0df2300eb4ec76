"""The MLER of two files of morae."""

from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.scoring.cer import ErrorRate
from nemo_ext.scoring.mler import mora_errors
from nemo_ext.scoring.transcripts import read_pairs
from nemo_ext.text.typed import read_morae


def score_files(references: Path, hypotheses: Path, ignore_accent: bool) -> ErrorRate:
    def read(path: Path, id_: str, written: str) -> list[str]:
        try:
            return read_morae(written)
        except ValueError as error:
            raise InputError(f"{path}, id '{id_}': {error}") from None

    total = ErrorRate()
    for id_, (said, heard) in read_pairs(references, hypotheses).items():
        pair = read(references, id_, said), read(hypotheses, id_, heard)
        total += mora_errors(*pair, ignore_accent)
    if total.total == 0:
        raise InputError(f"{references}: the references have no morae to score")
    return total
