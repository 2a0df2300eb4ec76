"""How `kikitori assess` hears and judges sentences, and what fusion would do to it.

python -m tools.check_assess_sentences MANIFEST WHISPER.tsv LEXICON [--planted MANIFEST]

WHISPER.tsv is Whisper's text of the clips, as the `baseline` experiment saves it. The planted
manifest is of the `altered` corpus.
"""

import argparse
import random
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from nemo_ext.assess.assessor import Assessor, Listened
from nemo_ext.assess.expectation import Phrase
from nemo_ext.assess.expected import expect
from nemo_ext.corpora.cuts import load_checked_clips, read_clips
from nemo_ext.errors import InputError
from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.scoring.cer import ErrorRate
from nemo_ext.scoring.mler import mora_errors
from nemo_ext.scoring.transcripts import read_transcripts
from nemo_ext.text.morae import accent_types, lengthen_vowels
from nemo_ext.text.reading import read_aloud
from tools.check_assess_words import Tally, other_readings, print_tally


def standard_reading(text: str) -> list[str]:
    with suppress(ValueError):
        return read_aloud(text)
    return []


def print_error_rates(
    manifest: Path, texts: dict[str, str], assessor: Assessor, fusion: MoraDecoder
) -> None:
    totals: dict[str, list[ErrorRate]] = defaultdict(lambda: [ErrorRate()] * 3)
    tally: Tally = defaultdict(list)
    clips = [
        c for c in read_clips(manifest) if c.utterance.id in texts and "morae" in c.utterance.custom
    ]
    for clip, samples in load_checked_clips(clips):
        said, text = clip.utterance.custom["morae"], texts[clip.utterance.id]
        listened = assessor.listen(samples)
        with suppress(InputError):  # a text that cannot be read
            judge_sentence(clip.utterance.text, listened, tally, random.Random(clip.utterance.id))
        systems = {
            "unaided": listened.blank.heard,
            "Whisper, then Open JTalk": standard_reading(text),
            "fused with Whisper's text": fusion.decode(listened.scores.pa, text).morae
            if listened.scores
            else [],
        }
        for name, heard in systems.items():
            folded = lengthen_vowels(said), lengthen_vowels(heard)
            errors = (
                mora_errors(said, heard, True),
                mora_errors(*folded, True),
                mora_errors(*folded),
            )
            totals[name] = [total + more for total, more in zip(totals[name], errors, strict=True)]
    print(f"MLER of {len(clips)} clips: no accent; long vowels folded too; folded, with accent")
    for name, rates in totals.items():
        print(*(f"{rate.rate:6.2%}" for rate in rates), name)
    print_tally(tally)


def judge_sentence(text: str, listened: Listened, tally: Tally, rng: random.Random) -> None:
    """As it is, and against a reading with one phrase altered."""
    expectation = expect(text, None)
    assert expectation is not None
    own = listened.against(expectation)
    tally["A false fault"].append(own.verdict not in ("correct", "unsure"))
    tally["No fault, but unsure"].append(own.verdict == "unsure")
    phrases = list(expectation[0])
    place = rng.randrange(len(phrases))
    morae, accents = list(phrases[place].morae), phrases[place].accents
    wrong = [way for n in accent_types(morae) if (way := (n,) * bool(n)) not in accents]
    planted = {"accent": [Phrase(tuple(morae), (way,)) for way in wrong if accents]}
    planted["morae"] = [
        Phrase(tuple(other), ())
        for _, all_ in other_readings(morae, rng).values()
        for other in all_
    ]
    before = listened.against(expectation[:1])
    for name, options in planted.items():
        if options:
            altered = (*phrases[:place], rng.choice(options), *phrases[place + 1 :])
            after = listened.against((altered,))
            known = {(f.expected, f.start) for f in before.faults + before.unsure}
            for how, found in {"a fault": (), "a fault or unsure": after.unsure}.items():
                new = [f for f in after.faults + found if (f.expected, f.start) not in known]
                is_caught = any((f.kind == "accent") == (name == "accent") for f in new)
                tally[f"Wrong {name}, named as {how}"].append(is_caught)


def print_hidden(manifest: Path, assessor: Assessor, fusion: MoraDecoder) -> None:
    """The text is the intended word, which is what Whisper tends to write for a learner."""
    n_heard = n_hidden = 0
    for clip, samples in load_checked_clips(read_clips(manifest)):
        said, text = clip.utterance.custom["morae"], clip.utterance.text
        listened = assessor.listen(samples) if said != standard_reading(text) else None
        if listened and listened.scores and listened.scores.pa.greedy() == said:
            n_heard += 1
            n_hidden += fusion.decode(listened.scores.pa, text).morae == standard_reading(text)
    print(f"Of {n_heard} planted errors that are heard unaided, fusion hides {n_hidden}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("manifest", "whisper", "lexicon", "--planted", "--model"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    assessor, fusion = Assessor.load(args.model), MoraDecoder("fusion", Lexicon.load(args.lexicon))
    print_error_rates(args.manifest, read_transcripts(args.whisper), assessor, fusion)
    if args.planted:
        print_hidden(args.planted, assessor, fusion)


if __name__ == "__main__":
    main()
