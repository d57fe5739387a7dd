"""The one training loop, and the stages that it runs. It needs torch and timm, and nothing else."""
