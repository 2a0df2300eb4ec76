"""What a model card says about accent heads."""

from collections.abc import Iterator, Mapping
from typing import Any

from nemo_ext.markdown import escape, table
from nemo_ext.publishing.card_cells import rate_cell, set_title
from nemo_ext.scoring.measure import OWN_TEXT
from nemo_ext.scoring.page import MACHINE_MADE, sets_with
from nemo_ext.scoring.resampling import CONFIDENCE

_HEADS = {
    "pa": "PA, which writes accent-marked morae",
    "tt": "TT, which writes characters",
    "fo": "fo, which classifies the pitch as an aid to training",
}
_TRUNKS = {"conv": "convolutional stack", "llama": "Llama stack"}


def describe_heads(accent: Mapping[str, Any]) -> str:
    """`accent` is that section of publication.json."""
    trunk, below = accent["trunk"], "the FastConformer's encoder"
    if accent["pretrained"]:
        below = f"a frozen {accent['encoder'].capitalize()} encoder, {escape(accent['pretrained'])}"
    return (
        f"A {trunk['n_layers']}-layer {_TRUNKS[trunk['kind']]} of width {trunk['width']} sits on "
        f"{below}. Its heads: {'; '.join(_HEADS[head] for head in accent['heads'])}."
    )


def describe_use(accent: Mapping[str, Any], model: str) -> Iterator[str]:
    if "pa" not in accent["heads"]:
        yield (
            "Having no PA head, it writes no morae. It gives text to another model's lattice "
            f"fusion, as `evaluate.morae.ROW.text={model}`."
        )
        return
    command = f"kikitori transcribe speech.wav --model {model} --decoder accent"
    yield "For morae, with an apostrophe after each accent nucleus:"
    yield f"```sh\n{command}\n```"
    if "tt" in accent["heads"]:
        yield "Add `--lexicon FOLDER` to fuse them with the readings of the TT head's text."


def encoder_terms(accent: Mapping[str, Any]) -> Iterator[str]:
    if accent["pretrained"]:
        yield (
            f"The frozen encoder is not in this file. It is fetched as "
            f"{escape(accent['pretrained'])} from the Hugging Face Hub, under its own licence, "
            "which the verdict above does not cover."
        )


def accent_results(report: Mapping[str, Any]) -> Iterator[str]:
    """`report` is accent.json."""
    sets = report["sets"]
    cells = {(r["set"], r["kind"], r["name"]): rate_cell(r) for r in report["results"]}
    titles = [set_title(name, summary) for name, summary in sets.items()]

    def figures(kind: str, row: str) -> list[str]:
        return [cells.get((name, kind, row), "–") for name in sets]

    def text_of(name: str | None) -> str:
        if name in (None, OWN_TEXT):
            return "its own" if name else "none"
        return report["texts"][name]["hub_name"] or report["texts"][name]["file"]

    interval = f"in percent, with its {CONFIDENCE:.0%} bootstrap interval"
    if report["rows"]:
        yield f"Mora-label error rate (MLER) {interval}, measured on this file."
        yield table(
            ["Row", "Decoding", "Text", "Accent", *titles],
            (
                [name, row["strategy"], text_of(row["text"]), kind, *figures(kind, name)]
                for name, row in report["rows"].items()
                if row["strategy"] != "oracle"  # which is not this model
                for kind in ("ignored", "counted")
            ),
        )
    if OWN_TEXT in report["texts"]:
        yield f"Character error rate of the TT head {interval}, on the clips that have morae."
        yield table(titles, [figures("text", OWN_TEXT)])
    if names := sets_with("machine_made", sets):
        yield f"{MACHINE_MADE}: {escape(', '.join(names))}."
