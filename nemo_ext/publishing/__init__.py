"""A finished run, as a folder that is fit to publish, and its upload."""
