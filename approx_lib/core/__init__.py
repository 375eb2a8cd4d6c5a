"""What every family shares: reading tables, encoding them, least squares and compilation."""
