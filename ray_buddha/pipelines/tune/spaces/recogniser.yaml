# The cells in each group that GLSA's attention joins: all that fit a grid of 8×8.
recognition.proximity: [1, 4, 16, 64]
