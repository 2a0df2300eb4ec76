"""Text to and from a model's SentencePiece tokens."""

from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

from nemo_ext.text.normalize import tidy_spaces

_SPACE_PIECE = "▁"
_MAX_CHARACTER_BYTES = 4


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

    def covers(self, text: str) -> bool:
        """Whether the text survives encoding. Training on other text would teach the model ⁇."""
        return _SPACE_PIECE not in text and self._unknown not in self.encode(text)

    def tokens_in(self, other: "Vocabulary") -> dict[int, int]:
        """For each of our tokens whose piece `other` has too, its number there."""
        theirs = {piece: token for token, (piece, _) in enumerate(other.scores())}
        return {n: theirs[piece] for n, (piece, _) in enumerate(self.scores()) if piece in theirs}

    def scores(self) -> list[tuple[str, float]]:
        return [(self._pieces.id_to_piece(i), self._pieces.get_score(i)) for i in range(len(self))]


class Speller:
    """Tokens to text one at a time. The pieces join into what `decode` gives for them all."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._decode = vocabulary.decode
        self._recent: list[int] = []  # from the last that had text, which decides about a space
        self._n_written = self._n_settled = 0

    def add(self, token: int) -> str:
        self._recent.append(token)
        text = self._decode(self._recent)
        if text.endswith("\ufffd") and len(self._recent) - self._n_settled < _MAX_CHARACTER_BYTES:
            return ""  # a character that is spelt in bytes, and has more to come
        added = text[self._n_written :]
        if added:
            self._recent = self._recent[self._n_settled :]
            self._n_written, self._n_settled = len(self._decode(self._recent)), len(self._recent)
        return added
