"""Learning from use. Nothing learned takes effect until it wins on cases that it was not fitted to."""
