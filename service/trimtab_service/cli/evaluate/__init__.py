"""`trimtab eval`."""

import typer

from trimtab_service.cli.evaluate import concepts, corrections, mining, mteb, rules, steering, triplets

app = typer.Typer(help="Measure what steering does, on public benchmarks or your own data.", no_args_is_help=True)
for command in (
    mteb.mteb,
    triplets.triplets,
    corrections.corrections,
    corrections.scope,
    rules.rules,
    concepts.concepts,
    mining.mining,
    steering.steering,
    steering.steering_speed,
):
    app.command()(command)
