"""The `kikitori` command. It parses and calls; each command imports only what it needs."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nemo_ext.console import command, describe, log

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
def prepare(
    corpus: Annotated[str, Argument(help="Its layout, such as commonvoice.")],
    source: Annotated[Path, Argument(help="Where the corpus is.")],
    out: Annotated[Path, Argument(help="Gets <split>.jsonl.gz and report.json.")],
) -> None:
    """Check a corpus and write its Lhotse manifests."""
    with command():
        from nemo_ext.corpora.prepare import prepare

        prepare(corpus.lower(), source, out)


@app.command()
def train(
    experiment: Annotated[str, Argument(help="A built-in name, such as demo, or a .yaml file.")],
    overrides: Annotated[
        list[str] | None, Argument(help="Hydra overrides, such as trainer.devices=4.")
    ] = None,
) -> None:
    """Run an experiment's stages, or resume them."""
    with command():
        from nemo_ext.config import load_experiment
        from nemo_ext.stages import Recipe

        Recipe(load_experiment(experiment, overrides or ())).run_stages()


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
