"""The rows of the benchmarks' Markdown tables."""

import click


def line(*cells):
    click.echo(f"| {' | '.join(cells)} |")


def verdict(target, met):
    return f"{target}: {'met' if met else '**missed**'}"
