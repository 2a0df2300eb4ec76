"""The `kikitori` command. It parses and calls; each command imports only what it needs."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from nemo_ext.console import command, log
from nemo_ext.errors import InputError
from nemo_ext.server.limits import Limits

app = typer.Typer(
    help="Streaming Japanese speech recognition, and feedback on pitch accent.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Precision = Literal["int8", "fp32"]
DeviceOption = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
PrecisionOption = Annotated[
    Precision | None,
    Option(case_sensitive=False, help="For a .nemo file.  [default: int8, or bfloat16 on a GPU]"),
]
ThreadsOption = Annotated[int | None, Option(min=1, help="CPU threads.  [default: up to 4]")]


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
def export(
    model: Annotated[str, Argument(help="A .nemo file or a hub name.")],
    out: Annotated[Path, Argument(help="A new folder, or an earlier export.")],
    precision: Annotated[Precision, Option(case_sensitive=False)] = "int8",
    cpu_only: Annotated[bool, Option("--cpu-only", help="Leave out the weights for GPUs.")] = False,
) -> None:
    """Write a model as a folder that runs without torch."""
    with command("torch"):
        from nemo_ext.engine.checkpoint import locate
        from nemo_ext.exporting import export_model

        export_model(locate(model), out, precision, with_gpu_weights=not cpu_only)
        log.info(f"Wrote {out}")


@app.command()
def lexicon(
    source: Annotated[Path, Argument(help="UniDic's lex.csv, or a folder that holds it.")],
    out: Annotated[Path, Argument(help="A new folder, or an earlier lexicon.")],
    combine_accents: Annotated[
        bool, Option(help="Accents change across words; the paper's lexicon has no such rules.")
    ] = True,
) -> None:
    """Build the lexicon that fusion needs."""
    with command("fusion"):
        from nemo_ext.fusion.build import build_lexicon

        build_lexicon(source, out, combine_accents)
        log.info(f"Wrote {out}")


@app.command()
def transcribe(
    model: Annotated[str, Option(help="An exported folder, a .nemo file or a hub name.")],
    audio: Annotated[
        list[Path] | None,
        Argument(help="Audio or video files, or - for standard input.", readable=False),
    ] = None,
    lookahead_ms: Annotated[
        int | None, Option(help="1040, 480, 80 or 0 for our models.  [default: the model's first]")
    ] = None,
    decoder: Annotated[
        Literal["rnnt", "ctc", "accent"] | None,
        Option(case_sensitive=False, help="accent writes morae.  [default: rnnt, if it has one]"),
    ] = None,
    lexicon: Annotated[
        Path | None, Option(help="Fuse the morae with this folder from `kikitori lexicon`.")
    ] = None,
    user_dictionary: Annotated[
        Path | None, Option(help="More words for --lexicon, as CSV, TSV or .xlsx.")
    ] = None,
    stream: Annotated[
        bool, Option("--stream", help="Decode files a chunk at a time, as if they were live.")
    ] = False,
    output: Annotated[
        Literal["text", "json", "events", "srt", "vtt"], Option("--format", case_sensitive=False)
    ] = "text",
    output_dir: Annotated[Path | None, Option(help="Write a file here for each input.")] = None,
    endpoint_ms: Annotated[
        int, Option(min=0, help="The pause that ends a segment; 0 for none.")
    ] = 800,
    microphone: Annotated[bool, Option("--microphone", help="Listen until Ctrl-C.")] = False,
    input_device: Annotated[str | None, Option(help="The microphone's name or number.")] = None,
    raw_rate: Annotated[
        int | None, Option(help="Standard input is headerless 16-bit mono at this many Hz.")
    ] = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Write what was said, from files, standard input or a microphone."""
    with command("torch"):
        from nemo_ext.engine.recognizer import Recognizer
        from nemo_ext.engine.transcribe import Transcriber, destinations, sources_of

        sources = sources_of(audio or (), microphone, input_device, raw_rate)
        places = destinations(sources, output, output_dir)
        if user_dictionary and not lexicon:
            raise InputError("--user-dictionary adds to a lexicon; give --lexicon too")
        if lexicon and decoder not in (None, "accent"):
            raise InputError("--lexicon is for --decoder accent")
        recognizer = Recognizer.load(model, device, precision, threads)
        if lexicon:
            recognizer.use_lexicon(lexicon, user_dictionary)
            decoder = "accent"
        transcriber = Transcriber(recognizer, lookahead_ms, decoder, endpoint_ms, output, stream)
        if not transcriber.write_all(sources, places):
            raise typer.Exit(1)


@app.command()
def assess(
    audio: Annotated[
        list[Path] | None, Argument(help="Recordings of up to a minute.", readable=False)
    ] = None,
    text: Annotated[str | None, Option(help="What should be said, in ordinary Japanese.")] = None,
    reading: Annotated[
        str | None,
        Option(help="How: furigana, or exact kana with ' after each fall, as in \"ハ'シ\"."),
    ] = None,
    class_list: Annotated[
        Path | None,
        Option("--list", help="A spreadsheet with path, and optionally text and reading."),
    ] = None,
    encoding: Annotated[
        str | None, Option(help="Of the list, such as shift_jis.  [default: UTF-8]")
    ] = None,
    style: Annotated[
        Literal["text", "json", "csv"] | None,
        Option("--format", case_sensitive=False, help="[default: text, or by --output's suffix]"),
    ] = None,
    output: Annotated[Path | None, Option(help="A new .csv, .json or .txt file.")] = None,
    model: Annotated[
        Path | None, Option(help="An assessment model's folder.  [default: the built-in one]")
    ] = None,
    threads: ThreadsOption = None,
) -> None:
    """Tell which morae and pitch accents were said, and which were wrong."""
    with command("assess"):
        from nemo_ext.assess.command import assess_all, clips_of, style_of

        chosen = style_of(style, output)
        clips = clips_of(audio or (), class_list, encoding, text, reading)
        if not assess_all(clips, chosen, output, model, threads):
            raise typer.Exit(1)


@app.command()
def serve(
    context: typer.Context,
    model: Annotated[
        str | None,
        Option(help="To transcribe with: an exported folder, a .nemo file or a hub name."),
    ] = None,
    assess_model: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="To assess with.  [default: the shipped one]"),
    ] = None,
    host: Annotated[str, Option(help="Any address but loopback needs a key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    api_key: Annotated[
        str | None,
        Option(envvar="KIKITORI_API_KEY", help="Prefer the variable, which ps does not show."),
    ] = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = None,
    threads: ThreadsOption = None,
    max_streams: Annotated[int, Option(min=0, help="Live, at once.")] = Limits.max_streams,
    max_uploads: Annotated[int, Option(min=0, help="At once.")] = Limits.max_uploads,
    max_assessments: Annotated[
        int, Option(min=0, help="Running or waiting.")
    ] = Limits.max_assessments,
    max_upload_mb: Annotated[int, Option(min=1, help="Of one request.")] = Limits.max_upload_mb,
    max_audio_seconds: Annotated[
        float, Option(min=1, help="Of one stream or upload.")
    ] = Limits.max_audio_seconds,
    max_lag_seconds: Annotated[
        float, Option(min=0.1, help="End a live stream that the server is this late for.")
    ] = Limits.max_lag_seconds,
    idle_seconds: Annotated[
        float, Option(min=0.1, help="To wait for live audio, or for a request.")
    ] = Limits.idle_seconds,
    send_seconds: Annotated[
        float, Option(min=0.1, help="To wait for a client to read.")
    ] = Limits.send_seconds,
    upload_seconds: Annotated[
        float, Option(min=0.1, help="To wait for a whole upload.")
    ] = Limits.upload_seconds,
) -> None:
    """Serve pitch-accent practice; with --model, live captions and transcription too."""
    limits = Limits(**{k: v for k, v in context.params.items() if hasattr(Limits, k)})
    with command("server"):
        from nemo_ext.engine.recognizer import Recognizer
        from nemo_ext.server.app import create_app
        from nemo_ext.server.examiner import Examiner, load_assessor
        from nemo_ext.server.listener import bind, serve

        with bind(host, port, api_key) as listener:
            recognizer, examiner = None, Examiner(lambda: load_assessor(assess_model, threads))
            if model is None:
                with command("assess"):
                    examiner.warm()
            else:
                with command("torch"):
                    recognizer = Recognizer.load(model, device, precision, threads)
            serve(listener, create_app(recognizer, examiner, api_key, limits), limits)


@app.command()
def score(
    ref: Annotated[Path, Argument(help="References, as id<TAB>text.")],
    hyp: Annotated[Path, Argument(help="Hypotheses, with the same ids.")],
    metric: Annotated[Literal["cer", "mler"], Option(case_sensitive=False)] = "cer",
    fold_case: Annotated[bool, Option("--fold-case", help="Ignore Latin letters' case.")] = False,
    ignore_accent: Annotated[
        bool, Option("--ignore-accent", help="For mler: compare the morae alone.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print {errors, total, rate}.")] = False,
) -> None:
    """Score hypotheses against references."""
    with command():
        from nemo_ext.scoring.cer import total_errors
        from nemo_ext.scoring.transcripts import read_pairs
        from nemo_ext.scoring.written_morae import score_files

        if metric == "mler":
            total, unit = score_files(ref, hyp, ignore_accent), "morae"
        elif ignore_accent:
            raise InputError("--ignore-accent needs --metric mler")
        else:
            total, unit = total_errors(read_pairs(ref, hyp).values(), fold_case), "characters"
        summary = (
            f"{metric.upper()} {total.rate:.2%} ({total.errors} errors in {total.total} {unit})"
        )
        print(json.dumps(total.as_dict()) if as_json else summary)


def main() -> None:
    app(prog_name="kikitori")
