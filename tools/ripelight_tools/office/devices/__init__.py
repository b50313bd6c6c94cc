"""How each device and each model is doing."""
