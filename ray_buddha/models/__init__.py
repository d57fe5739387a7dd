"""The networks and their losses. They need torch and timm, and nothing else."""
