"""Text to and from a model's SentencePiece tokens."""

import codecs
import re
from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

from nemo_ext.text.normalize import tidy_spaces

_SPACE_PIECE = "▁"
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # as `surrogateescape` writes one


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

    def spelling(self, token: int) -> str | bytes:
        """What a token stands for, before spaces are tidied. Bytes may be part of a character."""
        piece = self._pieces.id_to_piece(token)
        if token == self._unknown:
            return b""
        if self._pieces.is_byte(token):
            return bytes([int(piece[1:-1], 16)])  # from <0xE3>
        return "" if self._pieces.is_control(token) else piece.replace(_SPACE_PIECE, " ")

    def covers(self, text: str) -> bool:
        """Whether the text survives encoding. Training on other text would teach the model ⁇."""
        return _SPACE_PIECE not in text and self._unknown not in self.encode(text)

    def tokens_in(self, other: Vocabulary) -> dict[int, int]:
        """For each of our tokens whose piece `other` has too, its number there."""
        theirs = {piece: token for token, (piece, _) in enumerate(other.scores())}
        return {n: theirs[piece] for n, (piece, _) in enumerate(self.scores()) if piece in theirs}

    def scores(self) -> list[tuple[str, float]]:
        return [(self._pieces.id_to_piece(i), self._pieces.get_score(i)) for i in range(len(self))]


class Speller:
    """Tokens to text one at a time. The pieces join into what `decode` gives for them all.

    A character that is spelt in bytes comes with its last byte, and a space with what follows it.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._spelling = vocabulary.spelling
        self._utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._last = self._space = ""  # the last character written, and any space held after it

    def add(self, token: int) -> str:
        spelling = self._spelling(token)
        if isinstance(spelling, bytes):
            text = self._utf8.decode(spelling)
        else:
            text = self._utf8.decode(b"", final=True) + spelling
        text = self._last + self._space + _STRAY_BYTE.sub("\ufffd", text)
        added = tidy_spaces(text)[len(self._last) :]
        self._last, self._space = added[-1:] or self._last, " " * text[-1:].isspace()
        return added
