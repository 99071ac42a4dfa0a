"""The pages. Each module has `build(visit)`, holds layout and wiring only, and is imported when it is first opened."""

PAGES = {
    "library": "Library",
    "label": "Label",
    "review": "Review",
    "train": "Train",
    "movie": "Movie",
    "signatures": "Signatures",
    "fit": "Fit",
    "calibration": "Calibration",
}
