"""`evotick study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evotick
from evotick.cli.common import AsJson, Overrides, Workers, app, show


@app.command()
def study(
    file: Annotated[Path, Argument(metavar="FILE.toml")],
    out: Annotated[Path, Option(metavar="DIR", help="The study's folder.")],
    seeds: Annotated[int | None, Option(metavar="N", help="Use seeds 1 to N, not the file's.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, like tcp://host:8786.")] = None,
    workers: Workers = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Run conditions by seeds, with statistics and a report. The same command resumes."""
    result = evotick.study(file, out=out, seeds=seeds, settings=overrides or (), cluster=cluster, workers=workers)
    lines = [
        f"{row['condition']}, {row['task']}: "
        + (f"{row['runs']} finished" if row["successes"] is None else f"{row['successes']} of {row['runs']} solved")
        + (f", in a median of {row['median_evaluations']:.0f} evaluations" if row["median_evaluations"] else "")
        for row in result.summary
    ]
    lines += [
        f"{row['condition']}, {row['test']}: "
        + ", ".join(f"{name.replace('_', ' ')} {share:.1%}" for name, share in row.items() if isinstance(share, float))
        for row in result.shares
    ]
    show(result.to_dict(), "\n".join([*lines, f"Report: {result.report.resolve()}"]), as_json)
