"""The office: which block is ready, how each grower did, and which device is off."""
