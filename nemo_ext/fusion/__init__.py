"""Lattice fusion: a lexicon turns the text head's lattice into a second opinion on the morae."""
