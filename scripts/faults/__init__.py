"""Trials that try to break remefs from outside, through real mounts. `scripts/trials` runs them."""
