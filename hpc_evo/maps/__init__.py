"""Genotype-phenotype maps. Only the `training` folder needs torch."""
