"""Tests of dependence by χ², and the transformers that they guide: chapters 12 and 13."""
