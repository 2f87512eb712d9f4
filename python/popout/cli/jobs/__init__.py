"""The per-input work of each subcommand: `popout NAME` runs the job in NAME.py."""
