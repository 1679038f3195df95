"""Kernels: the functions that numba compiles, and their vector type."""
