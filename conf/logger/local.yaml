# metrics.jsonl, which is always written, and nothing else.
kind: local
