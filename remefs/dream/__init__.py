"""The dream: statements of cards become claims in lasting notes. Judges propose, and code commits."""
