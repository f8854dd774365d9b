"""The field's standard networks, each written from its paper and short enough to copy."""
