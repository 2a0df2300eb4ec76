"""CSJ's transcription tags, which nest and can span words and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_TOKEN = re.compile(r"<[^<>]*>|\((?:D2|[^\s()])?|[);,<>]|[^\s();,<>]+")
_MAX_DEPTH = 100  # each unit looks through the open tags
_NUMBER = re.compile(r"[\d.,．，]+")
# Tags that offer alternatives, and what divides them.
_SEPARATORS = {"W": ";", "B": ";", "A": ";", "K": ";", "?": ","}
_TAGS = {*_SEPARATORS, "F", "D", "D2", "M", "O", "X", "R", "L", "笑", "泣", "咳"}


@dataclass(slots=True)
class Untagged:
    """One unit without its tags."""

    text: str = ""
    masked: bool = False
    malformed: bool = False
    tied: bool = False  # shares a written word with the unit before, so they cannot be cut apart


@dataclass(slots=True)
class _Tag:
    name: str
    first_unit: int
    # Each alternative is a list of (unit, text), so that words stay in the unit that holds them.
    branches: list[list[tuple[int, str]]] = field(default_factory=lambda: [[]])

    def takes_right(self) -> bool:
        """Left is what was said. Right is the usual spelling, wanted for words and letters."""
        if len(self.branches) == 1:
            return False
        right = "".join(text for _, text in self.branches[1])
        return self.name == "K" or (self.name == "A" and not _NUMBER.fullmatch(right))


def untag(units: Sequence[str]) -> list[Untagged]:
    """Resolve the spellings, or the pronunciations, of one channel's consecutive units."""
    results = [Untagged() for _ in units]
    stack = [_Tag("", 0)]

    def close(last_unit: int) -> None:
        tag = stack.pop()
        stack[-1].branches[-1] += tag.branches[tag.takes_right()]
        if tag.takes_right():
            for result in results[tag.first_unit + 1 : last_unit + 1]:
                result.tied = True

    for n, (unit, result) in enumerate(zip(units, results, strict=True)):
        result.masked = "×" in unit or "(R" in unit or any(tag.name == "R" for tag in stack)
        for token in _TOKEN.findall(unit):
            if token.startswith("(") and len(stack) > _MAX_DEPTH:
                result.malformed = True
            elif token.startswith("("):
                stack.append(_Tag(token[1:], n))
                result.malformed |= token[1:] not in _TAGS
            elif token == ")" and len(stack) > 1:
                close(n)
            elif token == _SEPARATORS.get(stack[-1].name):
                stack[-1].branches.append([])
            elif token in (")", ";", "<", ">"):
                result.malformed = True
            elif not token.startswith("<"):
                stack[-1].branches[-1].append((n, token))
        # An alternative is not spoken, so no pause falls inside one: its bracket was forgotten.
        # Left open, it would swallow the rest of the talk.
        while any(len(tag.branches) > 1 for tag in stack):
            result.malformed = True
            close(n)
    while len(stack) > 1:
        results[stack[-1].first_unit].malformed = True
        close(len(units) - 1)
    for n, text in stack[0].branches[0]:
        results[n].text += text
    return results
