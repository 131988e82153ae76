"""The models as their definitions read, with no shortcuts: what the kernels are checked against."""
