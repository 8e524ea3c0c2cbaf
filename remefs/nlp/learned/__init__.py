"""A `Language` made of small classifiers that run on this machine. `scripts/train` tunes them."""
