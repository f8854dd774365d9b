"""Events in streams."""
