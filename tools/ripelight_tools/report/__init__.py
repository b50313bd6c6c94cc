"""Everything shown: pages, tables and pictures."""
