"""`trimtab eval`."""

import typer

app = typer.Typer(help="Measure what steering does, on public benchmarks or your own data.", no_args_is_help=True)
