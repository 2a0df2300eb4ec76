"""One CSJ talk's XML, as pause-delimited units with their tags resolved."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from nemo_ext.corpora.csj_tags import Untagged, untag
from nemo_ext.errors import InputError
from nemo_ext.text.morae import NUCLEUS

# A mask can span units, and the later ones carry only the last two of these.
_MASKS = ("TagMaskStart", "TagMaskMidst", "TagMaskEnd")
_SILENT_MORAE = ("", "φ")


@dataclass(frozen=True, slots=True)
class Unit:
    id: str
    position: int  # among the talk's units that hold words, on either channel
    start: float
    end: float
    spelling: Untagged
    pronunciation: Untagged
    perceived: str  # the Mora elements' kana, with an apostrophe after each nucleus
    masked: bool


@dataclass(frozen=True, slots=True)
class Talk:
    speaker: str
    channels: dict[str, list[Unit]]
    noises: list[tuple[str, str]]  # channel and id of each unit without words


@dataclass(frozen=True, slots=True)
class _TaggedUnit:
    id: str
    channel: str
    start: float
    end: float
    spelling: str
    pronunciation: str
    perceived: str
    masked: bool


def read_talk(path: Path) -> Talk:
    units = []
    try:
        with path.open("rb") as file:
            for _, element in iterparse(file):
                if element.tag == "IPU":
                    units.append(_read_unit(element))
                    element.clear()  # its phones and tones are most of a core file
        if element.tag != "Talk" or not units:
            raise ValueError(
                f"expected a Talk of IPU elements; found {element.tag} with {len(units)} of them"
            )
        speaker = _attribute(element, "SpeakerID")
    except (LookupError, ParseError, ValueError) as error:
        raise InputError(f"{path}: not a CSJ transcript ({error})") from None
    speech = [unit for unit in units if unit.spelling]
    channels = sorted({unit.channel for unit in speech})
    return Talk(
        speaker,
        {channel: _resolve(speech, channel) for channel in channels},
        [(unit.channel, unit.id) for unit in units if not unit.spelling],
    )


def _resolve(speech: list[_TaggedUnit], channel: str) -> list[Unit]:
    """Each channel has its own open tags."""
    own = [(position, unit) for position, unit in enumerate(speech) if unit.channel == channel]
    spellings = untag([unit.spelling for _, unit in own])
    pronunciations = untag([unit.pronunciation for _, unit in own])
    return [
        Unit(
            id=unit.id,
            position=position,
            start=unit.start,
            end=unit.end,
            spelling=spelling,
            pronunciation=pronunciation,
            perceived=unit.perceived,
            masked=unit.masked or spelling.masked,
        )
        for (position, unit), spelling, pronunciation in zip(
            own, spellings, pronunciations, strict=True
        )
    ]


def _read_unit(ipu: Element) -> _TaggedUnit:
    channel, words = _attribute(ipu, "Channel"), list(ipu.iter("SUW"))
    if channel not in ("L", "R"):
        raise ValueError(f"expected channel L or R; found {channel!r}")
    return _TaggedUnit(
        id=_attribute(ipu, "IPUID"),
        channel=channel,
        start=float(_attribute(ipu, "IPUStartTime")),
        end=float(_attribute(ipu, "IPUEndTime")),
        spelling="".join(_attribute(word, "OrthographicTranscription") for word in words),
        pronunciation="".join(word.get("PhoneticTranscription", "") for word in words),
        perceived="".join(
            kana + NUCLEUS * (mora.get("PerceivedAcc") == "1")
            for mora in ipu.iter("Mora")
            if (kana := mora.get("MoraEntity", "")) not in _SILENT_MORAE
        ),
        masked=any(word.get(mask) == "1" for word in ipu.iter("TransSUW") for mask in _MASKS),
    )


def _attribute(element: Element, name: str) -> str:
    if name not in element.attrib:
        found = ", ".join(element.attrib) or "no attributes"
        raise ValueError(f"expected {name} on each {element.tag}; found {found}")
    return element.attrib[name]
