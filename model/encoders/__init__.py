"""Pretrained encoders, and the device that they run on. Every module here needs torch."""
