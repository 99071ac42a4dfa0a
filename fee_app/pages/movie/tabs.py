"""The tabs below the movie, in their order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fee_app.components.flex import Part
from fee_app.pages.movie import eruptions, statistics, study
from fee_app.pages.movie.state import MovieState
from fee_app.ui.visit import Visit


@dataclass(frozen=True)
class MovieTabs:
    """`state()` is what the page shows just now. The last two take the player to a time, and to a drop in φ."""

    visit: Visit
    state: Callable[[], MovieState]
    settings: study.StudySettings
    go_to_event: Callable[[float], None]
    go_to_drop: Callable[[float], None]

    def builders(self) -> dict[str, Callable[[], list[Part]]]:
        """Return the tabs, with those on cavities and on the definitions of events after the events themselves."""
        events, *others = [(title, partial(self._statistics, cards)) for title, cards in statistics.TABS.items()]
        own = [(title, partial(self._eruptions, cards)) for title, cards in eruptions.TABS.items()]
        pooled = [(title, partial(self._study, title)) for title in study.TABS]
        return dict([events, *own, *others, *pooled])

    def _statistics(self, cards: Callable[[statistics.Statistics], list[Part]]) -> list[Part]:
        return cards(statistics.Statistics(self.visit, self.state(), self.go_to_event))

    def _eruptions(self, cards: Callable[[eruptions.Eruptions], list[Part]]) -> list[Part]:
        return cards(eruptions.Eruptions(self.visit, self.state(), self.go_to_event, self.go_to_drop))

    def _study(self, title: str) -> list[Part]:
        return study.Study(self.visit, self.state(), self.settings, self.go_to_event).tab(title)
