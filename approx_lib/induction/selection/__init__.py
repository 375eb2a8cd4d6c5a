"""The search for a subset of the attributes: chapter 14."""
