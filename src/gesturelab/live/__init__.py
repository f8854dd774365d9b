"""Long recordings, pipes and microphones."""
