"""From corpus manifests to what training reads: shards and a tokenizer."""
