"""The `kikitori` command. It parses and calls; each command imports only what it needs."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nemo_ext.console import command, describe, log
from nemo_ext.errors import InputError

app = typer.Typer(
    help="Streaming Japanese speech recognition: prepare data, train, transcribe and score.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class DecoderName(StrEnum):
    rnnt = "rnnt"
    ctc = "ctc"


class Format(StrEnum):
    text = "text"
    json = "json"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


class Metric(StrEnum):
    cer = "cer"


@app.command()
def download(
    name: Annotated[str, Argument(help="A corpus or lexicon, such as fleurs.")],
    out: Annotated[Path, Argument(help="Experiments look in data/sources/<name>.")],
    size: Annotated[str | None, Option(help="Of ReazonSpeech, from tiny to all.")] = None,
    accept_terms: Annotated[
        bool, Option("--accept-terms", help="Agree to its terms of use.")
    ] = False,
    base_url: Annotated[str | None, Option(help="A mirror to fetch from.")] = None,
) -> None:
    """Fetch a corpus, resuming and checking it, or say how to get it by hand."""
    with command():
        from nemo_ext.sources.download import download

        download(name.lower(), out, size=size, base_url=base_url, accept_terms=accept_terms)


@app.command()
def prepare(
    corpus: Annotated[str, Argument(help="Its layout, such as commonvoice.")],
    source: Annotated[Path, Argument(help="Where the corpus is.")],
    out: Annotated[Path, Argument(help="Gets <split>.jsonl.gz and report.json.")],
    option: Annotated[
        list[str] | None, Option(help="One of the corpus's options, as key=value. Repeatable.")
    ] = None,
    encoding: Annotated[
        str | None, Option(help="Of your own list, such as shift_jis.  [default: UTF-8]")
    ] = None,
) -> None:
    """Check a corpus and write its Lhotse manifests."""
    with command():
        from nemo_ext.corpora.prepare import prepare

        if bare := [text for text in option or () if "=" not in text]:
            raise InputError(f"--option takes key=value, not '{bare[0]}'")
        options = dict(text.split("=", 1) for text in option or ())
        prepare(corpus.lower(), source, out, options | ({"encoding": encoding} if encoding else {}))


@app.command()
def train(
    experiment: Annotated[str, Argument(help="A built-in name, such as demo, or a .yaml file.")],
    overrides: Annotated[
        list[str] | None, Argument(help="Hydra overrides, such as trainer.devices=4.")
    ] = None,
) -> None:
    """Run an experiment's stages, or resume them."""
    with command():
        from nemo_ext.stages import run_series

        run_series(experiment, overrides or ())


@app.command()
def publish(
    experiment: Annotated[str, Argument(help="As it was given to train.")],
    overrides: Annotated[
        list[str] | None, Argument(help="Those of training, and such as publish.upload=true.")
    ] = None,
) -> None:
    """Write a run's publishable folder; upload it only when told to."""
    with command():
        from nemo_ext.config import load_experiment
        from nemo_ext.stages import Recipe

        Recipe(load_experiment(experiment, overrides or ())).publish()


@app.command()
def verify(
    folder: Annotated[Path, Argument(help="Open manifests, a published folder or a download.")],
    manifests: Annotated[
        Path | None, Option(help="Your prepared corpora, such as data/manifests, or one of them.")
    ] = None,
    audio: Annotated[
        list[Path] | None, Option(help="A folder with your audio, at any depth. Repeatable.")
    ] = None,
) -> None:
    """Check a folder against its checksums, and against your own corpora."""
    with command():
        from nemo_ext.publishing.verify import verify

        verify(folder, manifests, audio or ())


@app.command()
def transcribe(
    audio: Annotated[list[Path], Argument(help="Audio or video files.", readable=False)],
    model: Annotated[str, Option(help="A .nemo file or a hub name.")],
    lookahead_ms: Annotated[
        int | None, Option(help="1040, 480, 80 or 0 for our models.  [default: the model's first]")
    ] = None,
    decoder: Annotated[DecoderName, Option(case_sensitive=False)] = DecoderName.rnnt,
    stream: Annotated[
        bool, Option("--stream", help="Decode a chunk at a time, writing text as it is heard.")
    ] = False,
    output: Annotated[Format, Option("--format", case_sensitive=False)] = Format.text,
    device: Annotated[Device, Option(case_sensitive=False)] = Device.auto,
) -> None:
    """Write what was said, one line per file."""
    with command("torch"):
        from nemo_ext.audio import AudioError
        from nemo_ext.engine.transcribe import Transcriber

        transcriber = Transcriber(model, device.value, lookahead_ms, decoder.value, stream)
        n_failed = 0
        for path in audio:
            try:
                if output is Format.json:
                    record = {"audio": str(path), "text": "".join(transcriber.pieces(path))}
                    print(json.dumps(record, ensure_ascii=False), flush=True)
                else:
                    transcriber.print(path, label=f"{path}\t" if len(audio) > 1 else "")
            except AudioError as error:
                log.error(describe(error))
                n_failed += 1
        if n_failed:
            raise typer.Exit(1)


@app.command()
def score(
    ref: Annotated[Path, Argument(help="References, as id<TAB>text.")],
    hyp: Annotated[Path, Argument(help="Hypotheses, with the same ids.")],
    metric: Annotated[Metric, Option(case_sensitive=False)] = Metric.cer,
    fold_case: Annotated[bool, Option("--fold-case", help="Ignore Latin letters' case.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print {errors, total, rate}.")] = False,
) -> None:
    """Score hypotheses against references."""
    with command():
        from nemo_ext.scoring.cer import total_errors
        from nemo_ext.scoring.transcripts import read_pairs

        total = total_errors(read_pairs(ref, hyp).values(), fold_case)
        summary = (
            f"{metric.upper()} {total.rate:.2%} ({total.errors} errors in {total.total} characters)"
        )
        print(json.dumps(total.as_dict()) if as_json else summary)


def main() -> None:
    app(prog_name="kikitori")
