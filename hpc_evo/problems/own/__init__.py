"""A researcher's own problem: importing it, trying it out, and blaming its lines."""
