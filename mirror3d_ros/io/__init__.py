"""Image messages, pairing by stamp, folders and pictures, all without rclpy."""
