from ray_buddha.cli import main

main()
