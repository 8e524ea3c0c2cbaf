"""What goes into a prompt: recalled memory, and a window on a long chat."""
