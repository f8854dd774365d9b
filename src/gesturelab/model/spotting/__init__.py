"""Finding gestures in a stream."""
