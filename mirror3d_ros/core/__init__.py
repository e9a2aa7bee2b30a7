"""One frame's flow, a concept a file: arrays in, arrays out, and no ROS."""
