"""Constructive induction: better attributes, from the data and from hypotheses."""
