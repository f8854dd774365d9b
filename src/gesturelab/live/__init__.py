"""Live sources, prompted recording, actions and the studio."""
