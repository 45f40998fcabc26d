"""`python -m antiphon` is the `antiphon` command."""

from antiphon.server.cli import main

main(prog_name="antiphon")
