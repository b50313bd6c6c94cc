"""When each block will be ready to pick."""
