"""Events in long recordings, pipes and microphones."""
