from bokeh.document import Document
from bokeh.model.util import collect_models
from bokeh.plotting import figure

from fee_app.components.deck import Deck
from fee_app.ui.layout import column, note


def test_the_document_knows_every_model_of_a_deck_whatever_is_shown_or_changed():
    inner = column(note("Old"))
    shown = figure()
    deck = Deck(["first", "second"])
    document = Document()
    root = deck.get_root(document)
    document.add_root(root)
    for change in (
        lambda: deck.fill("first", [column(inner, figure())]),
        lambda: deck.show("first"),
        lambda: deck.show("second"),
        lambda: deck.fill("second", [shown]),
        lambda: inner.param.update(objects=[column(figure())]),
        lambda: shown.line([0], [0]),
        lambda: deck.fill("first", []),
    ):
        change()
        assert set(document.models) == set(collect_models(root))
    assert len(list(document.select({"type": type(figure())}))) == 1
