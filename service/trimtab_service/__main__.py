"""`python -m trimtab_service` is the `trimtab` command."""

from trimtab_service.cli import main

main()
