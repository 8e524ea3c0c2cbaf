"""The benchmark behind `scripts/bench`. It drives remefs from outside and imports nothing from it."""
