"""Each method on blocks, in the steps that `terrazzo.methods` takes on a whole image."""
