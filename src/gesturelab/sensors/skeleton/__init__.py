"""Recognise gestures in the skeletons of one or several Kinects (Choi and Kim 2017)."""
