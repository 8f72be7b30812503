"""Whether a learned combination of judges agrees with people better than the best of them."""
