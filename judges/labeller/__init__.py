"""Estimates the perceived gender, age and skin tone of the person in an image, for auditing sets of images."""
