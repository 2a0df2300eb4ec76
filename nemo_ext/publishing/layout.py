"""The names in a published folder."""

RECORD_VERSION = 1

RECORD = "publication.json"  # the model's checksum, lineage, licence limits and launches
CARD = "README.md"
MODEL = "model.nemo"
CONFIG = "config.yaml"
MANIFESTS = "manifests"
METRICS = "logs/metrics.jsonl"
EVALUATION = "evaluation"
