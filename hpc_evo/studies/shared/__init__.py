"""What several studies have in common: their problems, maps and targets."""
