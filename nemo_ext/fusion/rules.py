"""UniDic's accent fields: aType, aModType and aConType. Open JTalk's chain rules read alike."""

import re
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cache

_MODIFICATION = re.compile(r"M([124])@(\d+)")
# Scanned for, not split: F6 holds a comma, and some rows lack a comma or a % sign.
_CONNECTION = re.compile(r"(?:([一-鿿]+)%?)?([CFP]\d+)(?:@(-?\d+)(?:,(-?\d+))?)?")


class Role(StrEnum):
    """A part of speech, as finely as accent combination needs it."""

    NOUN = auto()
    LIGHT_NOUN = auto()  # may lean on the word before it and lose its accent, as こと does
    NUMERAL = auto()
    SUFFIX = auto()
    PREFIX = auto()
    VERB = auto()
    LIGHT_VERB = auto()
    ADJECTIVE = auto()
    LIGHT_ADJECTIVE = auto()
    AUXILIARY = auto()
    ADJECTIVAL_AUXILIARY = auto()
    PARTICLE = auto()
    GENITIVE = auto()  # の, which may remove a nucleus from the mora before it
    OTHER = auto()


class Accent(Enum):
    FLAT = auto()
    KEPT = auto()  # wherever the words before had it


# A number is a mora of the word that joins the phrase. 0 and below reach back before that word.
Nucleus = Accent | int


@dataclass(frozen=True)
class Rule:
    code: str
    offset: int = 0
    accented_offset: int = 0  # F6 alone has a second one

    def apply(self, is_accented: bool, own: int) -> Nucleus:
        """The phrase's nucleus, once a word with accent `own` has joined it.

        A C or F rule belongs to that word, and a P rule to the prefix before it.
        """
        kept = Accent.KEPT if is_accented else Accent.FLAT
        match self.code:
            case "C1" | "P1":
                return own or Accent.FLAT
            case "C2":
                return 1
            case "C3":
                return 0
            case "C4" | "F5" | "P6":
                return Accent.FLAT
            case "F2":
                return kept if is_accented else self.offset
            case "F3":
                return self.offset if is_accented else kept
            case "F4":
                return self.offset
            case "F6":
                return self.accented_offset if is_accented else self.offset
            case "P2" | "P4":
                return own or 1
            case "P14":
                return own or kept
        return kept  # C5, F1 and P13


@cache
def parse_accents(field: str) -> tuple[int, ...]:
    """A word with none listed is flat."""
    return tuple(map(int, re.findall(r"\d+", field))) or (0,)


@cache
def parse_connection(field: str) -> dict[str, Rule]:
    """Rules by the part of speech that they follow; under "" if they follow any."""
    return {
        after: Rule(code, int(offset or 0), int(second or 0))
        for after, code, offset, second in _CONNECTION.findall(field)
    }


def inflect(nucleus: Nucleus, modification: str, n_morae: int, is_first: bool) -> Nucleus:
    """Apply the aModType of a word of `n_morae`, which may be the first of its phrase."""
    if not (found := _MODIFICATION.search(modification)):
        return nucleus
    kind, shift = found[1], int(found[2])
    if kind == "1" or (kind == "2" and nucleus is Accent.FLAT):
        return n_morae - shift
    if kind == "4" and isinstance(nucleus, int) and not (is_first and nucleus == 1):
        return nucleus - shift
    return nucleus
