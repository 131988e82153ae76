"""The command line that the scripts in analysis/ share."""

import sys
from pathlib import Path

import cyclopts
import matplotlib as mpl

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Analysis, save
from hpc_evo.errors import InputError


def main(analysis: Analysis) -> None:
    def command(path: Path, /, *, out: Path | None = None) -> None:
        """Draw a finished run's figures, and write the table behind each.

        Parameters
        ----------
        path
            The result file or folder.
        out
            The folder to write to. Default: NAME-analysis, beside the results.
        """
        folder = out or path.absolute().with_name(f"{path.absolute().stem}-analysis")
        with mpl.rc_context(style.SETTINGS):
            for exhibit in analysis(path):
                print(exhibit.caption, *(f"  {file}" for file in save(exhibit, folder)), sep="\n")

    try:
        cyclopts.App(default_command=command, version_flags=())(
            exit_on_error=False, print_error=False
        )
    except (InputError, OSError, cyclopts.CycloptsError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(InputError.exit_status)
