"""The default method: one tree of merges, from watershed pieces up to the whole image."""
