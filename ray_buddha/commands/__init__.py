"""One module a command. Each is also a function of `ray_buddha`."""

# Here, so that `--help` can show it without importing the command.
TRIALS = 40
