"""Settings, presets, and the endpoints of models."""
