"""Fit the weights of the cheap reranker, and measure what each technique adds."""
