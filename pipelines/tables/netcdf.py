"""Write NetCDF files, also on a full disk or beside a Dask cluster."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.files import buffered

if TYPE_CHECKING:
    import xarray as xr

_ONE_WRITER = threading.Lock()  # Dask's settings belong to the whole process.


def write_netcdf(data: "xr.Dataset | xr.DataTree", path: Path, *, durable: bool = False) -> None:
    """Write a file that appears whole or not at all."""
    import dask

    # Where there is a cluster, xarray asks it for a lock by the file's name, which a file in memory does not have.
    with buffered(path, durable=durable) as memory, _ONE_WRITER, dask.config.set(scheduler="synchronous"):
        data.to_netcdf(memory, engine="h5netcdf")
