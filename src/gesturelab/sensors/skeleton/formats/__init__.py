"""From files, pipes and arrays to recordings."""
