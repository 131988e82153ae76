"""Each experiment: its stages, their tasks and their datasets."""
