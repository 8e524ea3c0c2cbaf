"""Rules for English and Chinese that need no model."""
