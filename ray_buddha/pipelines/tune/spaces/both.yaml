# The dater's loss is αE + βC + γR. The ranges hold both the defaults and the paper's values.
dating.alpha: {low: 0.1, high: 10, log: true}
dating.beta: {low: 0.001, high: 30, log: true}
dating.gamma: {low: 0.003, high: 10, log: true}
dating.length_scale: {low: 0.2, high: 3, log: true}

# The cells in each group that GLSA's attention joins: all that fit a grid of 8×8.
recognition.proximity: [1, 4, 16, 64]
