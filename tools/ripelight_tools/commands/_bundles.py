"""The arguments of commands that read one bundle and may write another."""

import click

from ripelight_tools.commands._data import ANY_FILE

bundle_argument = click.argument("bundle", type=ANY_FILE)


def _one(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(given) > 1:
        raise click.BadParameter("a bundle has one target; run the command once for each bundle")
    return given[0] if given else None


target_option = click.option(
    "--target",
    metavar="COL",
    multiple=True,
    callback=_one,
    help="The laboratory values. Default: the bundle's target.",
)
report_option = click.option(
    "--report", type=ANY_FILE, help="Where the report goes. Default: beside the new bundle, or else the old."
)
