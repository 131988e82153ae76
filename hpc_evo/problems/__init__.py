"""The models that populations evolve on, behind one contract."""
