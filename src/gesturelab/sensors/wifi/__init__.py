"""Recognise gestures in WiFi channel state information (Tian et al. 2022)."""
