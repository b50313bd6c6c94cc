"""Neural networks and their quantization."""
