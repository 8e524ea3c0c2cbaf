"""Every version of every file: recording them, merging them, and putting them on disk."""
