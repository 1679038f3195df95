"""Genomes, searches, tasks, evaluation and run folders."""
