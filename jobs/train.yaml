# One model on four GPUs. From 5,000 labelled photos, the top third of each trunk is fine-tuned.
run:
  # Stated, because a cluster that scales from zero has no GPU to be found until one is asked for.
  gpus: true
  workers: 4
  # Enough for a day on nodes that can be taken away.
  restarts: 20
