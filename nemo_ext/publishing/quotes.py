"""A tokenizer that was trained on little text has whole phrases of it among its pieces."""

from collections import Counter
from collections.abc import Iterable

from nemo_ext.corpora.cuts import read_clips
from nemo_ext.curation.open_rows import Disclosure
from nemo_ext.curation.selection import Selection
from nemo_ext.errors import InputError
from nemo_ext.text.normalize import normalize_for_scoring
from nemo_ext.text.vocabulary import Vocabulary

_MIN_CLIPS = 5  # a phrase that so many clips share is the language's, not one speaker's


def refuse_quotes(tokenizer: bytes, training: Iterable[Selection], max_characters: int) -> None:
    """Refuse long pieces that come from only a few clips, all of whose text is restricted."""
    is_open = [(Disclosure.of(s.report["corpus"]).text, s) for s in training]
    if all(is_public for is_public, _ in is_open):
        return
    pieces = (
        normalize_for_scoring(piece.replace("▁", " "))
        for piece, _ in Vocabulary(tokenizer).scores()
    )
    rare, counts = {piece for piece in pieces if len(piece) > max_characters}, Counter[str]()
    # The small sets first: in a large one, every piece soon proves common, and the search ends.
    parts = sorted(
        (summary["clips"], is_public, s.manifest(part))
        for is_public, s in is_open
        for part, summary in s.parts.items()
    )
    for _, is_public, manifest in parts:
        for clip in read_clips(manifest):
            if not rare:
                return
            text = normalize_for_scoring(clip.utterance.text)
            for piece in [piece for piece in rare if piece in text]:
                counts[piece] += 1
                if is_public or counts[piece] == _MIN_CLIPS:
                    rare.remove(piece)
    if quotes := sorted(rare & counts.keys(), key=lambda piece: (-len(piece), piece)):
        raise InputError(
            f"{len(quotes)} of the tokenizer's pieces quote transcripts that may not be published, "
            f"such as {quotes[0]}. Train with tokenizer.max_piece_length={max_characters}, or "
            f"accept them with publish.max_quoted_characters={len(quotes[0])}."
        )
