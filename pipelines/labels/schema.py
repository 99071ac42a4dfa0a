"""The columns of a decision. The store, and every table that is made from decisions, follow this declaration."""

from typing import Literal, NamedTuple

Answer = Literal["fee", "non-fee", "unsure", "bad-image", "later"]
Kind = Literal["open", "imported", "blind", "ruling"]

CONTENT_ID_LENGTH = 16  # An item begins with its image's content id.
LONGEST_NAME = 80
LONGEST_NOTE = 2000
NO_GUIDELINE = -1  # How the store writes a missing guideline version.


class Column(NamedTuple):
    dtype: str
    meaning: str
    default: object = None  # None where every decision has a value of its own


DECISION = {
    "id": Column("str", "chosen by the sender, so that a replay does nothing"),
    "annotator": Column("str", "who decided"),
    "label": Column("str", "an `Answer`"),
    "item": Column("str", "the catalog's key at the time"),
    "image_id": Column("str", "the image's content id"),
    "path": Column("str", "where the image was"),
    "frame": Column("int64", "the image's place in its file"),
    "kind": Column("str", "a `Kind`", "open"),
    "round": Column("str", "which blind round; else empty", ""),
    "queue": Column("str", "the id of the queue, or `movie range`", ""),
    "ticket": Column("str", "the id under which the browser knew the image", ""),
    "batch": Column("str", "shared by the decisions of one grid, range or import; else empty", ""),
    "imported_from": Column("str", "the name of the file that it came from; else empty", ""),
    "score_visible": Column("bool", "the person could see the networks' score of the image", False),
    "score_picked": Column("bool", "scores chose the image for labelling", False),
    "labels_visible": Column("bool", "the person could see another's label, or her own earlier answer", False),
    "guideline": Column("Int64", "the latest version that was shown to the person; missing if none was", NO_GUIDELINE),
    "note": Column("str", "the person's own words", ""),
    "decided_at": Column("str", "ISO 8601, in UTC"),
}

# The columns that find an image again, in decisions, queues and pinned examples.
PLACE = ["item", "image_id", "path", "frame"]
