"""Find landmarks in video, with MediaPipe's trackers."""
