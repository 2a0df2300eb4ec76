"""Where each corpus comes from, on what terms, and how it gets onto disk."""
