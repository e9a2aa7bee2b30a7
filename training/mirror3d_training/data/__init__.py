"""Labelled frames, from files to training samples."""
