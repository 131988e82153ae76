"""Digital tissues: cells with Markov brains that grow into a pattern."""
