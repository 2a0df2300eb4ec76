"""Write the heads of a model on Whisper's encoder as a folder that runs without torch."""

from pathlib import Path

import onnx

from nemo_ext.accent.listener import DESCRIPTION, GRAPH, HEADS_VERSION
from nemo_ext.accent.network import trained_network
from nemo_ext.accent.spec import SECTION, AccentSpec
from nemo_ext.accent.whisper import FEATURES_VERSION
from nemo_ext.engine.checkpoint import read_weights
from nemo_ext.engine.export import accent_example, trace
from nemo_ext.engine.graphs import AccentGraph
from nemo_ext.errors import naming
from nemo_ext.files import atomic_folder, refuse_other_files, sha256, write_document
from nemo_ext.quantize import quantized


def export_heads(model: Path, spec: AccentSpec, out: Path) -> None:
    refuse_other_files(out, {DESCRIPTION, GRAPH})
    weights = read_weights(model)
    with naming(model):
        graph = trace(AccentGraph(trained_network(spec, weights)).eval(), accent_example(spec))
    with atomic_folder(out) as folder:
        onnx.save(quantized(graph), folder / GRAPH)
        description = {
            "features_version": FEATURES_VERSION,
            "source": {"file": model.name, "sha256": sha256(model)},
            SECTION: spec.as_section(),
        }
        write_document(folder / DESCRIPTION, HEADS_VERSION, description)
