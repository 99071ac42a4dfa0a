"""The uvfits format (AIPS memo 117), for Stokes I."""

import warnings
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.time import Time

from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.vlbi.observation import Mock, Observation
from pipelines.vlbi.stations import station

MJD_ZERO = 2400000.5
INTENSITY = {1: (1,), -1: (-1, -2), -2: (-1, -2), -5: (-5, -6), -6: (-5, -6)}  # I; RR and LL; XX and YY


def read_uvfits(path: Path) -> Observation:
    """Channels are averaged. I is the mean of the parallel hands, or the one that is unflagged."""
    try:
        with warnings.catch_warnings(), fits.open(path, memmap=False) as file:
            warnings.simplefilter("ignore")
            if not isinstance(file[0], fits.GroupsHDU):
                raise UserError(f"{path}: It is FITS but holds no visibilities. For an image, use `fee observe`.")
            return _observation(path, file)
    except (OSError, LookupError, ValueError, TypeError) as error:
        raise UserError(f"{path}: It is damaged, cut short or not uvfits ({error}). Copy or export it again.") from None


def _observation(path: Path, file: fits.HDUList) -> Observation:
    header, groups, antennas = file[0].header, file[0].data, file["AIPS AN"].data
    axes = {header.get(f"CTYPE{axis}", "").strip(): axis for axis in range(2, header["NAXIS"] + 1)}
    parameters = {name.split("-")[0].upper(): name for name in groups.parnames}
    if "SOURCE" in parameters and len(np.unique(groups.par(parameters["SOURCE"]))) > 1:
        raise UserError(f"{path}: It holds several sources. Split out the one to fit.")
    visibility, sigma = _intensity(path, header, groups.data, axes["STOKES"])
    days = np.asarray(groups.par("DATE"), dtype=float) - MJD_ZERO
    baseline = groups.par("BASELINE").astype(int)
    names = {int(number): name.strip() for number, name in zip(antennas["NOSTA"], antennas["ANNAME"], strict=True)}
    hertz = header[f"CRVAL{axes['FREQ']}"]
    channels = groups.data[0].size // (header[f"NAXIS{axes['STOKES']}"] * header["NAXIS2"])
    return Observation(
        time=(days - int(days.min())) * 24,
        first=np.array([names[number] for number in baseline // 256]),
        second=np.array([names[number] for number in baseline % 256]),
        u=groups.par(parameters["UU"]).astype(float) * hertz / 1e9,
        v=groups.par(parameters["VV"]).astype(float) * hertz / 1e9,
        visibility=visibility,
        sigma=sigma,
        exposure=groups.par("INTTIM").astype(float) if "INTTIM" in parameters else np.zeros(len(days)),
        mjd=int(days.min()),
        frequency=hertz / 1e9,
        bandwidth=abs(header.get(f"CDELT{axes['FREQ']}", 0)) * channels / 1e9,
        source=str(header.get("OBJECT", "")).strip(),
        ra=header["OBSRA"] if "OBSRA" in header else header[f"CRVAL{axes['RA']}"],
        dec=header["OBSDEC"] if "OBSDEC" in header else header[f"CRVAL{axes['DEC']}"],
        positions=dict(zip(names.values(), map(tuple, antennas["STABXYZ"].tolist()), strict=True)),
        name=path.name,
        mock=Mock.model_validate_json(bytes.fromhex(header["FEEMOCK"])) if "FEEMOCK" in header else None,
    )


def _intensity(path: Path, header: fits.Header, data: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Visibility and σ of each row; NaN where all of it is flagged."""
    place = np.arange(header[f"NAXIS{axis}"]) + 1 - header.get(f"CRPIX{axis}", 1)
    codes = np.rint(header[f"CRVAL{axis}"] + place * header.get(f"CDELT{axis}", 1)).astype(int)
    if codes[0] not in INTENSITY:
        raise UserError(f"{path}: It holds neither Stokes I nor the parallel hands. Export it with one of them.")
    hands = np.moveaxis(data, 1 - axis, 1)[:, np.isin(codes, INTENSITY[codes[0]])]
    hands = hands.reshape(*hands.shape[:2], -1, 3).astype(float)
    good = (hands[..., 2] > 0) & np.isfinite(hands).all(axis=-1)
    with np.errstate(all="ignore"):
        share = np.where(good, 1 / good.sum(axis=2, keepdims=True) / good.any(axis=2).sum(axis=1)[:, None, None], 0)
        visibility = np.where(good, share * (hands[..., 0] + 1j * hands[..., 1]), 0).sum(axis=(1, 2))
        sigma = np.sqrt(np.where(good, share**2 / hands[..., 2], 0).sum(axis=(1, 2)))
    return visibility, np.where(good.any(axis=(1, 2)), sigma, np.nan)


def write_uvfits(observation: Observation, path: str | Path) -> None:
    """RR and LL are both I, and the cross hands are flagged, as in the EHT's Stokes I files."""
    names, first, second = observation.station_numbers()
    hertz = observation.frequency * 1e9
    data = np.zeros((len(observation), 1, 1, 1, 1, 4, 3), dtype=np.float32)
    columns = observation.visibility.real, observation.visibility.imag, 0.5 / observation.sigma**2
    data[:, 0, 0, 0, 0, :2] = np.stack(columns, axis=-1)[:, None]
    parameters = [
        ("UU---SIN", observation.u / observation.frequency),
        ("VV---SIN", observation.v / observation.frequency),
        ("WW---SIN", np.zeros(len(observation))),
        ("BASELINE", 256 * (first + 1) + second + 1),
        ("DATE", observation.mjd + MJD_ZERO + observation.time // 24),
        ("DATE", observation.time / 24 % 1),
        ("INTTIM", observation.exposure),
    ]
    labels, values = zip(*parameters, strict=True)
    primary = fits.GroupsHDU(fits.GroupData(data, parnames=list(labels), pardata=list(values), bitpix=-32))
    date = Time(observation.mjd, format="mjd").iso[:10]
    axes = [("COMPLEX", 1, 1), ("STOKES", -1, -1), ("FREQ", hertz, observation.bandwidth * 1e9), ("IF", 1, 1)]
    for axis, (kind, value, step) in enumerate([*axes, ("RA", observation.ra, 1), ("DEC", observation.dec, 1)], 2):
        primary.header.update({f"CTYPE{axis}": kind, f"CRVAL{axis}": float(value), f"CDELT{axis}": float(step)})
        primary.header[f"CRPIX{axis}"] = 1.0
    source = observation.source.encode("ascii", "replace").decode()
    primary.header.update(OBJECT=source, OBSRA=observation.ra, OBSDEC=observation.dec, TELESCOP="EHT", BUNIT="JY")
    primary.header.update({"DATE-OBS": date, "EQUINOX": 2000.0})
    if observation.mock:
        primary.header["FEEMOCK"] = observation.mock.model_dump_json().encode().hex()  # A header holds only ASCII.
        primary.header.add_history("Synthetic data made by FEE Workbench, not an observation.")
    places = [observation.positions.get(name, station(name).position) for name in names]
    antennas = fits.BinTableHDU.from_columns(
        [
            fits.Column("ANNAME", "8A", array=names),
            fits.Column("STABXYZ", "3D", unit="METERS", array=np.array(places, dtype=float)),
            fits.Column("NOSTA", "1J", array=np.arange(len(names)) + 1),
            fits.Column("MNTSTA", "1J", array=np.zeros(len(names))),
            fits.Column("POLTYA", "1A", array=["R"] * len(names)),
            fits.Column("POLTYB", "1A", array=["L"] * len(names)),
        ],
        name="AIPS AN",
    )
    antennas.header.update(EXTVER=1, FREQ=hertz, RDATE=date, TIMSYS="UTC", ARRNAM="EHT", FRAME="ITRF", NO_IF=1)
    with atomic(Path(path)) as draft:
        fits.HDUList([primary, antennas]).writeto(draft)
