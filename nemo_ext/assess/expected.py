"""A text, a reading or both, to everything that a speaker may say without fault."""

from nemo_ext.assess.expectation import Expectation, Phrase
from nemo_ext.errors import InputError
from nemo_ext.text.morae import NUCLEUS, nuclei, split_morae
from nemo_ext.text.typed import read_morae


def expect(text: str | None, reading: str | None) -> Expectation | None:
    """None if both are empty. An InputError says why one of them cannot be read."""
    if reading and reading.strip():
        try:
            return tuple(tuple(map(_exact, way.split())) for way in reading.split("/"))
        except ValueError as error:
            raise InputError(f"the reading {reading!r}: {error}") from None
    if not text or not text.strip():
        return None
    import pyopenjtalk

    phrases: list[tuple[list[str], int]] = []
    for word in pyopenjtalk.run_frontend(text):
        if word["mora_size"]:
            morae = split_morae(word["pron"].replace("’", ""))
            if word["chain_flag"] == 1 and phrases:
                phrases[-1][0].extend(morae)
            else:
                phrases.append((morae, word["acc"]))
    if not phrases:
        raise InputError(f"the text {text!r} has no Japanese to read")
    return (tuple(Phrase(tuple(m), ((a,) if 0 < a < len(m) else (),)) for m, a in phrases),)


def _exact(written: str) -> Phrase:
    marked = read_morae(written)
    falls = tuple(n for n in nuclei(marked) if n < len(marked))
    return Phrase(tuple(mora.rstrip(NUCLEUS) for mora in marked), (falls,))
