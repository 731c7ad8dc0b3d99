"""Convert between exact values and those of numpy, Gymnasium, pymdptoolbox, QuantEcon and networkx."""
