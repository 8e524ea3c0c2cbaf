"""A `Language` made of small trained heads over a local embedding model. `scripts/train` makes the heads."""
