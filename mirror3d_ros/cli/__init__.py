"""The `mirror3d` command."""
