"""Hypothesis-driven construction of attributes: the KIH algorithm and its operators."""
