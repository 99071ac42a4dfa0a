"""`fee events`."""

from pathlib import Path

from fee_app.cli.output import Output, emit, say


def events(
    series: Path, /, *, smoothing: float = 14, merge: float = 14, shortest: float = 14, output: Output = None
) -> None:
    """Find the events in a series of 0/1 labels: start, end, duration and gap_before in t_g, and censored.

    Example: `fee events series.csv -o events.csv`

    Parameters
    ----------
    series
        A table with the columns time (t_g) and fee (0 or 1).
    smoothing
        The width of the boxcar in t_g; 0 for none.
    merge
        Runs that are less than this many t_g apart become one.
    shortest
        Events shorter than this many t_g are dropped.
    """
    from pipelines.timeseries.events import find_events
    from pipelines.timeseries.reading import read_series

    table = find_events(*read_series(series), smoothing=smoothing, merge=merge, shortest=shortest)
    emit(table, output)
    if table.attrs["message"]:
        say(f"{series}: {table.attrs['message']}")
