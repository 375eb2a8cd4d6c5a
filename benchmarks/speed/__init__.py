"""One module per family, each with ``jobs()``."""
