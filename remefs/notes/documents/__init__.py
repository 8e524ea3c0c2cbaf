"""Documents as Markdown text, made in a process with a cap on its time and memory."""
