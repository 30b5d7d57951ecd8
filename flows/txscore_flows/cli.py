"""The command line: names, flags and help. The work is in `commands`, which loads only when one runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from txscore_flows import FLOWS

EXISTING = click.Path(exists=True, path_type=Path, resolve_path=True)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path, resolve_path=True)
NEW = click.Path(path_type=Path)
# Unchecked, because one that cannot be read costs only its own client.
STATEMENTS = click.Path(readable=False, path_type=Path)

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=STATEMENTS)
config = click.option("--config", type=FILE, help="A TOML settings file.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier output of the same name.")
out_folder = click.option("--out", type=NEW, metavar="DIR", required=True, help="The folder to write.")
model = click.option("--model", type=EXISTING, metavar="DIR", required=True, help="A folder that `train` wrote.")
applications = click.option("--applications", type=FILE, help="Who applies, and when. Default: every client.")
skip_bad_files = click.option(
    "--skip-bad-files", is_flag=True, help="Leave out, whole, the clients who have an unreadable file."
)
as_published = click.option(
    "--as-published", is_flag=True, help="Also run the source's own order of steps, which leaks."
)


def targets(*, required: bool = True) -> Decorator:
    return click.option("--targets", type=FILE, required=required, help="Past applications, with a `default` column.")


def columns(flag: str, text: str, metavar: str = "COL,...") -> Decorator:
    def split(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
        return [name.strip() for value in values for name in value.split(",") if name.strip()]

    return click.option(flag, metavar=metavar, multiple=True, callback=split, help=text)


def _execute(command: str, **options: Any) -> None:
    from txscore_flows.commands import execute

    raise SystemExit(execute(command, options))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="txscore")
def main() -> None:
    """Predict loan default from raw bank transactions.

    \b
    Exit codes: 0 done; 1 done, but look (unreadable clients, nobody scored, an alert);
    2 a mistake in the input or the command; 3 any other failure.
    """


@main.command()
@click.option("--out", type=NEW, metavar="DIR", help="Default: a dated folder, txscore-demo-<time>.")
def demo(**options: Any) -> None:
    """Generate a synthetic portfolio, and go from it to lending decisions."""
    _execute("demo", out=options["out"] or Path("txscore-demo"), dated=not options["out"], record=options["record"])


@main.command()
@click.argument("out", metavar="DIR", type=NEW)
@click.option("--clients", type=int, default=1_123, show_default=True)
@click.option("--rows", type=int, default=300, show_default=True, help="Transactions per client, on average.")
@click.option("--kind", type=click.Choice(["category", "mcc", "description"]), default="category", show_default=True)
@click.option("--format", "file_format", type=click.Choice(["csv", "xlsx", "parquet"]), default="csv")
@click.option(
    "--per-client/--bulk",
    default=None,
    help="A file per client, or per million rows. Default: bulk for Parquet.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0)
def generate(**options: Any) -> None:
    """Write a synthetic portfolio: transaction files, targets and a loan book."""
    _execute("generate", **options)


@main.command()
@paths
@click.option("--out", type=NEW, metavar="FILE", help="Write the ledger, as .csv, .xlsx or .parquet.")
@config
@overwrite
def inspect(**options: Any) -> None:
    """Show how transaction files are read."""
    _execute("inspect", **options)


@main.command()
@click.argument("book", type=FILE)
@click.option("--out", type=NEW, metavar="FILE", required=True, help="The targets to write: .csv, .xlsx or .parquet.")
@click.option(
    "--as-at", metavar="YYYY-MM-DD", help="The day up to which the book is complete. Default: its latest date."
)
@click.option("--months", type=int, default=12, show_default=True, help="A default counts within this many months.")
@click.option("--days-past-due", type=int, default=90, show_default=True, help="The arrears that make a default.")
@config
@overwrite
def label(**options: Any) -> None:
    """Turn a loan book into targets, by a definition of default."""
    _execute("label", **options)


@main.command()
@paths
@targets()
@out_folder
@columns("--use", "Columns of the targets file that the model may use.")
@columns("--audit", "Columns to break the results down by. The model never sees them.")
@click.option("--incumbent", metavar="COL", help="The column with the score that you use now, to compare with.")
@click.option(
    "--model-type",
    type=click.Choice(["blend", "scorecard"]),
    help="A scorecard can be redone by hand. Default: the blend, which usually ranks a little better.",
)
@columns("--exclude", "Inputs, families or categories that the model must not use.", "NAME,...")
@click.option(
    "--filter",
    type=click.Choice(["auto", "always", "never"]),
    help="Take unpredictable defaulters out of the training rows. Default: auto, where it helps.",
)
@click.option("--note", default="", help="Words for the top of the report.")
@skip_bad_files
@config
@overwrite
def train(**options: Any) -> None:
    """Train and validate a model; write it with its report."""
    _execute("train", **options)


@main.command()
@paths
@model
@applications
@click.option("--out", type=NEW, metavar="FILE", required=True, help="A .csv, .xlsx or .parquet file to write.")
@config
@overwrite
def score(**options: Any) -> None:
    """Give each application a PD, points, a grade and reasons."""
    _execute("score", **options)


@main.command()
@paths
@model
@applications
@click.option("--client", metavar="ID", required=True, help="Whose latest application to show.")
@click.option("--out", type=NEW, metavar="FILE", required=True, help="The .html page or .json file to write.")
@config
@overwrite
def explain(**options: Any) -> None:
    """Write one applicant's page for the underwriter."""
    _execute("explain", **options)


@main.command()
@paths
@click.option("--model", type=EXISTING, metavar="DIR", help="Give this model's inputs. Default: every feature.")
@applications
@click.option("--out", type=NEW, metavar="FILE", required=True, help="A .csv, .xlsx or .parquet file to write.")
@config
@overwrite
def features(**options: Any) -> None:
    """Write each application's income, commitments and other features."""
    _execute("features", **options)


@main.command()
@paths
@model
@applications
@targets(required=False)
@out_folder
@config
@overwrite
def monitor(**options: Any) -> None:
    """Compare a batch with the training population; back-test."""
    _execute("monitor", **options)


@main.command()
@paths
@click.option(
    "--model",
    type=EXISTING,
    metavar="DIR",
    required=True,
    multiple=True,
    help="Twice: the current, then the challenger.",
)
@targets()
@out_folder
@config
@overwrite
def compare(**options: Any) -> None:
    """Test two models on matured loans; say whether to promote."""
    _execute("compare", **options)


@main.group()
def study() -> None:
    """Repeat a published study on your data, without its leaks."""


@study.command()
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=STATEMENTS)
@targets(required=False)
@click.option("--vectors", type=FILE, help="In place of transactions: a row per client, with a `default` column.")
@out_folder
@as_published
@skip_bad_files
@config
@overwrite
def autoencoder(**options: Any) -> None:
    """Does filtering defaulters with an autoencoder help?"""
    _execute("study_autoencoder", **options)


@study.command()
@paths
@targets()
@out_folder
@as_published
@skip_bad_files
@config
@overwrite
def classifiers(**options: Any) -> None:
    """Which features, resampling and classifiers help?"""
    _execute("study_classifiers", **options)


@main.command()
@config
@click.option("--host", help="Default: 127.0.0.1, which only this machine can reach.")
@click.option("--port", type=click.IntRange(1, 65_535), help="Default: 4200.")
def serve(**options: Any) -> None:
    """Run Prefect's dashboard and the settings file's schedules."""
    _execute("serve", **options)


@main.group()
def cache() -> None:
    """Show or prune the store of step results."""


@cache.command()
def info() -> None:
    """Show where the store is and what it holds."""
    _execute("cache_info")


@cache.command()
@click.option("--older-than", metavar="DAYS", type=click.FloatRange(min=0), help="Default: 30. 0 empties it.")
@config
def prune(**options: Any) -> None:
    """Delete results that nothing has used lately."""
    _execute("cache_prune", **options)


def _offer_record() -> None:
    """On the command of every flow: `study_classifiers` is `txscore study classifiers`."""
    text = "Keep the run in Prefect's history, or not. Default: keep it, unless that would slow a quick command."
    for name in FLOWS:
        command: Any = main
        for word in name.split("_"):
            command = command.commands[word]
        command.params.append(click.Option(["--record/--no-record"], default=None, help=text))


_offer_record()
