"""The Review page: how well people agree, where they do not, and the rulings that settle it."""

from collections.abc import Callable
from functools import partial

from fee_app.components.flex import Part
from fee_app.pages.review import tables
from fee_app.pages.review.agreement import Comparison
from fee_app.pages.review.inviting import Invitations
from fee_app.pages.review.keeping import backups_card, trainers_card
from fee_app.ui.frame import Tabs, frame
from fee_app.ui.settings import settings
from fee_app.ui.visit import Visit
from pipelines.cnn.scores import scores_and_labels_version
from pipelines.labels.access import Right, may

INVITATIONS = "Invitations"


def build(visit: Visit) -> Part:
    def version() -> object:
        return scores_and_labels_version(visit.project)

    def show_invitations() -> None:
        tabs.refresh()
        tabs.bar.value = INVITATIONS

    invitations = Invitations(visit, changed=show_invitations) if may(visit.person, Right.MANAGE) else None
    comparison = Comparison(visit, version, invite_oneself=invitations.invite_oneself if invitations else None)
    builders: dict[str, Callable[[], list[Part]]] = {
        "Each person": partial(tables.raters, visit),
        "All pairs": partial(tables.pairs, visit, comparison.choose),
        "Against the detector": partial(tables.detector, visit),
        "Rulings": partial(tables.rulings, visit),
    }
    if invitations is None:
        side = settings(comparison.fields)
    else:
        side = settings(
            comparison.fields, invitations.fields, advanced=[invitations.seed_field], actions=invitations.actions
        )
        trainers = trainers_card(visit)
        backups = backups_card(visit)
        builders[INVITATIONS] = invitations.listed
        builders["Whose labels train"] = lambda: [trainers]
        builders["Backups"] = lambda: [backups]
    tabs = Tabs(visit, builders, version=version)
    return frame(side, comparison.content, tabs)
