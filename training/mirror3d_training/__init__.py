"""Trains Mirror3DNet and exports it for the `mirror3d_ros` runtime."""
