"""Methods group feature vectors, knowing nothing of what they measure."""
