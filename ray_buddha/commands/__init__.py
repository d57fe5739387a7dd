"""One module a command. Each is also a function of `ray_buddha`."""
