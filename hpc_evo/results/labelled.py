"""Results as labelled arrays and tidy tables."""

import itertools
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hpc_evo.errors import InputError
from hpc_evo.results.reader import Result
from hpc_evo.text import read_json

if TYPE_CHECKING:
    import pandas
    import xarray

SWEEP_INDEX = "sweep.json"


class Results:
    """A result file, a sweep, or a study's folder, whose parts `results / "name"` opens."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{path} does not exist")

    def __repr__(self) -> str:
        return f"Results({str(self.path)!r})"

    def __truediv__(self, name: str) -> "Results":
        return Results(self.path / name)

    @cached_property
    def data(self) -> "xarray.Dataset":
        """Every dataset, with swept settings as further axes. Cells without a result are NaN."""
        import xarray

        if (self.path / "validation.h5").exists():
            return (self / "validation.h5").data
        if self.path.is_file():
            return _dataset(Result(self.path))
        if not (self.path / SWEEP_INDEX).exists():
            raise InputError(f"{self.path} has several parts: open one, as results / 'name.h5'")
        index = read_json(self.path / SWEEP_INDEX, "index")
        labels = {
            k: [str(v) if isinstance(v, list) else v for v in vs] for k, vs in index["axes"].items()
        }
        parts = [(self / name).data for name in index["files"]]
        for name in reversed(labels):
            # A swept `population` must not be taken for the harvest's axis of that name.
            axis = f"{name}_setting" if name in parts[0].variables else name
            values = xarray.DataArray(labels[name], dims=axis, name=axis)
            groups = itertools.zip_longest(*[iter(parts)] * len(values))
            options: Any = {"join": "outer", "data_vars": "all", "combine_attrs": "drop_conflicts"}
            parts = [xarray.concat(group, values, **options) for group in groups]
        return parts[0]

    def table(self, *names: str) -> "pandas.DataFrame":
        """One row for each cell of the named datasets."""
        if not names or set(names) - set(self.data.data_vars):
            raise InputError(f"name one or more of: {', '.join(map(str, self.data.data_vars))}")
        return self.data[list(names)].to_dataframe().reset_index()


def _dataset(result: Result) -> "xarray.Dataset":
    import xarray

    done = xarray.DataArray(result["done"] == 1, dims=result.axes["done"])
    arrays = {name: xarray.DataArray(result[name], dims=axes) for name, axes in result.axes.items()}
    for name, array in arrays.items():
        if name != "done" and set(done.dims) <= set(array.dims) and not done.all():
            arrays[name] = array.where(done)
    axes = {axis for axes in result.axes.values() for axis in axes}
    return xarray.Dataset(arrays, {axis: result[axis] for axis in axes}, result.attributes)
