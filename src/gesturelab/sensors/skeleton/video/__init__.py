"""From video to landmarks, through MediaPipe's trackers."""
