"""A long chat with facts planted in it, and what a window keeps of them."""
