"""Recognise gestures in the Doppler shift of a near-ultrasound tone (Kim and Choi 2019)."""
