"""The owner's form that invites a person, and the list of invitations."""

from collections.abc import Callable
from html import escape

import pandas as pd
from panel.widgets import TextInput

from fee_app.components.flex import Part
from fee_app.components.markup import Markup
from fee_app.components.table import RowButton
from fee_app.ui.cards import table_card
from fee_app.ui.fields import button, check, number, select, text
from fee_app.ui.layout import WIDE, column, note
from fee_app.ui.settings import group, helped
from fee_app.ui.visit import Visit
from pipelines.labels.people import revoke
from pipelines.review.inviting import SAMPLE, invite, people_table

AMONG = {
    "Labelled images only": "labelled",
    "The longest movie": "movie",
    "Each simulation in turn": "stratified",
    "All images at random": "random",
}


class Invitations:
    """`changed` is called after an invitation has been made or revoked."""

    def __init__(self, visit: Visit, changed: Callable[[], None]) -> None:
        self.visit = visit
        self.changed = changed
        self.name = text("Name")
        self.blind = check("Blind round", True)
        self.size = number("Number of images", None, whole=True, start=1)
        self.among = select("Drawn from", {"": ""})
        self.seed = number("Seed", 0)
        self.link = column()
        visit.name_fields(size=self.size, seed=self.seed)
        self._follow_the_choices()
        for widget in (self.blind, self.size, self.among):
            widget.param.watch(lambda _: self._follow_the_choices(), "value")

        self.fields = group(
            "Invite a person",
            helped(self.name, f"To measure your own consistency, invite {visit.project.settings.owner}."),
            helped(self.blind, "She sees only the images, with no names, labels or scores."),
            self.size,
            self.among,
        )
        self.seed_field = helped(self.seed, "The same seed and choices give everyone the same images.")
        self.actions: list[Part] = [button("Invite", self._invite, primary=True), self.link]

    def invite_oneself(self) -> None:
        self.name.value = self.visit.project.settings.owner
        self.blind.value = True
        self._invite()

    def listed(self) -> list[Part]:
        table = people_table(self.visit.project, tokens=True)

        def show_link(place: int, _: int) -> None:
            invitation = table.iloc[place]
            if invitation["revoked"]:
                self.visit.say(f"That link of {invitation['annotator']} is revoked. Invite her again for a new one.")
            else:
                self._show_link(invitation["annotator"], invitation["token"], blind=invitation["blind"])

        def ask_to_revoke(place: int) -> None:
            name = table["annotator"].iloc[place]
            question = f"Revoke this link of {name}? It stops working at once. Her answers are kept."
            self.visit.confirm(question, "Revoke", lambda: self._revoke(name, table["queue"].iloc[place]))

        caption = "A row shows its link at the side."
        if table.empty:
            caption = "Nobody is invited yet. Give a name at the side, and press Invite."
        card = table_card(
            self.visit,
            "Invitations",
            table.drop(columns="token"),
            caption,
            shown=_on_screen(table),
            picked=show_link,
            buttons=[RowButton("Revoke", ask_to_revoke, where=(~table["revoked"]).tolist())],
        )
        return [card]

    def _follow_the_choices(self) -> None:
        """Name the defaults that these choices lead to, and disable the seed where there is no sample."""
        usual = "Labelled images first" if self.blind.value else "Any images"
        self.among.options = {usual: ""} | AMONG
        draws_a_sample = self.blind.value or self.among.value
        self.size.placeholder = str(SAMPLE) if draws_a_sample else "No limit"
        self.seed.disabled = not (draws_a_sample or self.size.value)

    def _invite(self) -> None:
        name = self.name.value
        blind = self.blind.value
        options = {"sample": self.size.value, "among": self.among.value or None, "seed": self.seed.value or 0}

        def invited(token: str) -> None:
            self._show_link(name, token, blind=blind)
            self.changed()

        self.visit.as_owner(lambda: invite(self.visit.project, name, blind=blind, **options), invited)

    def _show_link(self, name: str, token: str, *, blind: bool) -> None:
        title = f"Personal link of {name}, blind" if blind else f"Personal link of {name}"
        address = f"{self.visit.bridge.address}?token={token}"
        field = TextInput(label=title, value=address, **WIDE)
        copier = Markup(f'<button class="plain-button" data-copy-link="{escape(address)}">Copy this link</button>')
        if name == self.visit.project.settings.owner:
            opener = f'<a class="plain-button" href="{escape(address)}" target="_blank">Start in a new tab</a>'
            self.link.objects = [field, Markup(opener)]
        else:
            self.link.objects = [field, copier, note("Whoever has this link labels under that name.")]

    def _revoke(self, name: str, queue: str) -> None:
        def revoked(_: int) -> None:
            self.link.objects = []
            self.visit.say(f"That link of {name} is revoked.")
            self.changed()

        self.visit.as_owner(lambda: revoke(self.visit.project, name, queue=queue), revoked)


def _on_screen(table: pd.DataFrame) -> pd.DataFrame:
    opens = pd.Series("Every queue", table.index)
    opens = opens.mask(table["queue"] != "", "A sample")
    opens = opens.mask(table["blind"], "Blind round " + table["queue"].astype("str"))
    state = pd.Series("Open", table.index)
    state = state.mask((table["answered"] >= table["images"]).fillna(False), "Finished")
    state = state.mask(table["revoked"], "Revoked")
    columns = {
        "Whose link": table["annotator"],
        "It opens": opens,
        "Answered": table["answered"],
        "Of": table["images"],
        "State": state,
        "Made": table["created_at"].astype("str").str[: len("2025-09-30")],
    }
    return pd.DataFrame(columns)
