"""Figures as SVG. Import them late: matplotlib is slow to load."""
