"""The Corpus of Spontaneous Japanese, USB edition."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import yaml

from nemo_ext.audio import AudioFile
from nemo_ext.console import log
from nemo_ext.corpora.csj_xml import Unit, read_talk
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint
from nemo_ext.text.morae import NUCLEUS, parse_morae, split_morae

PARTS = ("core", "noncore")
TRANSCRIPTS = Path("XML/BaseXML")

# A stray disagreement between morae and pronunciation costs one label. This many in a channel,
# and most of it, means that the morae are not written as we expect.
_MANY_DISAGREEMENTS = 10


def read(
    source: Path, max_gap_seconds: float = 0.5, target_seconds: float = 10.0, dev_talks: int = 0
) -> Iterator[Utterance | Rejection]:
    """`source` holds `WAV` and `XML`.

    Units are joined until a pause exceeds `max_gap_seconds` or the utterance has passed
    `target_seconds`. The defaults are Kaldi's; `target_seconds=0` keeps units apart.
    `dev_talks` of the core's talks become the split `dev`.
    """
    if not (max_gap_seconds >= 0 and target_seconds >= 0):
        raise InputError("csj: max_gap_seconds and target_seconds must be 0 or more")
    talks = _talks(source)
    evaluation, excluded = held_out_talks()
    if absent := sorted(evaluation.keys() - {talk for _, talk in talks}):
        log.warning(f"csj: {len(absent)} evaluation talks are missing, such as {absent[0]}")
    core = [t for part, t in talks if part == "core" and t not in evaluation.keys() | excluded]
    if dev_talks and not 0 < dev_talks < len(core):
        raise InputError(f"csj: dev_talks must be fewer than the core's {len(core)} training talks")
    evaluation |= dict.fromkeys(sorted(core, key=fingerprint)[:dev_talks], "dev")
    for part, talk in talks:
        # Evaluation talks lie among the others, in the same folders.
        split, transcript = evaluation.get(talk, part), source / TRANSCRIPTS / part / f"{talk}.xml"
        if talk in excluded:
            yield Rejection(talk, split, "talk by an evaluation speaker")
        elif not transcript.is_file():
            yield Rejection(talk, split, "missing transcript", str(transcript))
        else:
            yield from _rows(
                transcript, source / "WAV" / part, split, max_gap_seconds, target_seconds
            )


def held_out_talks() -> tuple[dict[str, str], set[str]]:
    """The split of each evaluation talk, and the talks that belong to no split."""
    lists = yaml.safe_load(files("nemo_ext.manifests").joinpath("csj_talks.yaml").read_bytes())
    splits = {talk: split for split, talks in lists["evaluation"].items() for talk in talks}
    return splits, set(lists["excluded"])


def _talks(source: Path) -> list[tuple[str, str]]:
    """The part and id of every talk that has a transcript or a recording."""
    if not source.is_dir():
        raise InputError(f"{source}: no such folder")
    talks: set[tuple[str, str]] = set()
    for folder, suffix in ((TRANSCRIPTS, "xml"), (Path("WAV"), "wav")):
        paths = [path for part in PARTS for path in source.glob(f"{folder}/{part}/[!.]*.{suffix}")]
        if not paths:
            found = ", ".join(sorted(path.name for path in source.iterdir())[:10]) or "nothing"
            raise InputError(
                f"{source}: expected the USB edition, with .{suffix} files in {folder}/core "
                f"or {folder}/noncore; found {found}"
            )
        talks |= {(path.parent.name, path.stem.partition("-")[0]) for path in paths}
    return sorted(talks)


def _rows(
    transcript: Path, recordings: Path, split: str, max_gap_seconds: float, target_seconds: float
) -> Iterator[Utterance | Rejection]:
    talk, is_core = read_talk(transcript), transcript.parent.name == "core"

    def recording(channel: str) -> str:
        is_dialogue = transcript.stem.startswith("D")
        return f"{transcript.stem}-{channel}" if is_dialogue else transcript.stem

    for channel, unit in talk.noises:
        yield Rejection(f"{recording(channel)}_{unit}", split, "no speech")
    for channel, units in talk.channels.items():
        runs = _join(units, max_gap_seconds, target_seconds)
        labels = _accent_labels(runs, f"{transcript}, channel {channel}") if is_core else {}
        for run in runs:
            name = f"{recording(channel)}_{run[0].id}"
            if any(unit.masked for unit in run):
                yield Rejection(name, split, "masked speech")
            elif any(unit.spelling.malformed for unit in run):
                yield Rejection(name, split, "malformed tags")
            else:
                yield Utterance(
                    id=name,
                    split=split,
                    audio=AudioFile(recordings / f"{recording(channel)}.wav"),
                    text="".join(unit.spelling.text for unit in run),
                    speaker=f"csj-{talk.speaker}",  # a bare number could match another corpus's
                    talk=transcript.stem,
                    start=run[0].start,
                    end=run[-1].end,
                    custom={"morae": labels[run[0].id]} if run[0].id in labels else {},
                )


def _join(units: list[Unit], max_gap_seconds: float, target_seconds: float) -> list[list[Unit]]:
    """Kaldi's rule, which also breaks where the other party to a dialogue speaks."""
    runs = [[units[0]]]
    for unit in units[1:]:
        first, last = runs[-1][0], runs[-1][-1]
        if unit.spelling.tied or (
            unit.position == last.position + 1
            and unit.start - last.end <= max_gap_seconds
            and last.end - first.start <= target_seconds
        ):
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return runs


def _accent_labels(runs: list[list[Unit]], where: str) -> dict[str, list[str]]:
    """Accented morae by the id of each run's first unit, where they can be trusted."""
    # Speech with no nucleus at all was not annotated; it is not flat throughout.
    if not any(NUCLEUS in unit.perceived for run in runs for unit in run):
        log.warning(f"{where}: in the core, but without accent labels")
        return {}
    labels, problems = {}, []
    for run in runs:
        if any(unit.masked for unit in run):
            continue
        try:
            if morae := _morae(run):
                labels[run[0].id] = morae
        except ValueError as error:
            problems.append(f"unit {run[0].id}: {error}")
    if len(problems) >= max(_MANY_DISAGREEMENTS, len(labels)):
        raise InputError(f"{where}: most accent labels cannot be read ({problems[0]})")
    if problems:
        log.warning(f"{where}: {len(problems)} left without accent labels ({problems[0]})")
    return labels


def _morae(run: list[Unit]) -> list[str]:
    """The annotated morae, provided that they spell what was said and not what was meant."""
    if any(unit.pronunciation.malformed for unit in run):
        raise ValueError("malformed tags in the pronunciation")
    said = "".join(unit.pronunciation.text for unit in run)
    perceived = "".join(unit.perceived for unit in run)
    if split_morae(perceived.replace(NUCLEUS, "")) != split_morae(said):
        raise ValueError(f"expected Mora elements that spell {said!r}; found {perceived!r}")
    return parse_morae(perceived)
