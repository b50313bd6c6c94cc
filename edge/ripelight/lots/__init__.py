"""What readings say about a lot. There is no database here, so the device and the office can share it."""
