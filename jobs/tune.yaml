# A search over heads on frozen trunks: the photos are encoded once, and four trials share a GPU.
dating:
  trunk: {train: none}
recognition:
  trunk: {train: none}
run:
  gpus: true
  # Of each trial, and of the final model.
  workers: 1
