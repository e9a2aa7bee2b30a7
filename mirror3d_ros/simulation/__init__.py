"""Ray-cast rooms with mirrors, and depth cameras: for the demo, tests and training."""
