"""The pattern model: genomes of commands that paint a grid."""
