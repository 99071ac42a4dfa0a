"""Which images would teach the networks most."""

import numpy as np
from numpy.typing import NDArray

SHORTLIST = 3  # candidates for each place
MOST_VARIED = 2000  # Past this many picks, variety comes by itself.


def uncertain_and_varied(members: NDArray[np.floating], traits: NDArray[np.floating], size: int) -> NDArray[np.intp]:
    """Up to `size` rows of `members` [image, network] whose mean probability is near one half, and that differ.

    Neighbouring frames of a movie are equally uncertain and teach the same thing. So of the most uncertain images, each
    pick is the one with the largest uncertainty times distance in `traits` [image, trait] from the picks before it.
    """
    doubt = 1 - 2 * np.abs(members.mean(axis=1) - 0.5) + 1e-12
    ranked = np.argsort(-doubt, kind="stable")
    if size > MOST_VARIED or not len(ranked):
        return ranked[:size]
    shortlist = ranked[: SHORTLIST * size]
    known = np.ma.masked_invalid(traits[shortlist])
    points = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)
    picks, nearest = [0], np.full(len(shortlist), np.inf)
    while len(picks) < min(size, len(shortlist)):
        nearest = np.minimum(nearest, np.linalg.norm(points - points[picks[-1]], axis=1))
        nearest[picks[-1]] = -1
        picks.append(int(np.argmax(doubt[shortlist] * nearest)))
    return shortlist[picks]
