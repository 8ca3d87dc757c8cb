"""What every layer shares: images, partitions, errors, compilation and threads."""
