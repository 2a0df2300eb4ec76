"""Text to and from a model's SentencePiece tokens."""

from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

from nemo_ext.text.normalize import tidy_spaces

_SPACE_PIECE = "▁"


class Vocabulary:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._pieces = SentencePieceProcessor(model_proto=model)
        self._unknown = self._pieces.unk_id()

    def __len__(self) -> int:
        return self._pieces.get_piece_size()

    def encode(self, text: str) -> list[int]:
        return self._pieces.encode(text)

    def decode(self, tokens: Sequence[int]) -> str:
        """Readable text: no ⁇ for the unknown token, and no spaces between Japanese words."""
        return tidy_spaces(self._pieces.decode([t for t in tokens if t != self._unknown]))

    def decode_after(self, tokens: Sequence[int], n_old: int) -> str:
        """What the tokens from `n_old` on add to the text, at a cost that ignores its length."""
        # Whether a space is kept depends on the last character before it.
        start = n_old
        while start > 0 and not self.decode(tokens[start:n_old]):
            start -= 1
        return self.decode(tokens[start:])[len(self.decode(tokens[start:n_old])) :]

    def covers(self, text: str) -> bool:
        """Whether the text survives encoding. Training on other text would teach the model ⁇."""
        return _SPACE_PIECE not in text and self._unknown not in self.encode(text)

    def tokens_in(self, other: "Vocabulary") -> dict[int, int]:
        """For each of our tokens whose piece `other` has too, its number there."""
        theirs = {piece: token for token, (piece, _) in enumerate(other.scores())}
        return {n: theirs[piece] for n, (piece, _) in enumerate(self.scores()) if piece in theirs}

    def scores(self) -> list[tuple[str, float]]:
        return [(self._pieces.id_to_piece(i), self._pieces.get_score(i)) for i in range(len(self))]
