"""`remefs erase`: what it would take, and all that it cleans outside the journal."""
