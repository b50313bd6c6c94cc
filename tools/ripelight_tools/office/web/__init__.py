"""The web application: addresses, pages, charts and downloads."""
