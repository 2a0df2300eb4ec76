"""Japanese text: normalisation, morae and readings."""
