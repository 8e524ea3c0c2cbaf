"""Find keys, tokens and passwords in text and in JSON, and hide them. All of it takes time linear in the text."""
