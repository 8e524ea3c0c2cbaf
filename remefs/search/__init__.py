"""From a question to ranked passages, packed within a budget."""
