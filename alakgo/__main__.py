"""`python -m alakgo` is the `alakgo` program."""

from alakgo._cli.main import main

main()
