import subprocess
import sys

SCRIPT = """
import sys
from bokeh.document import Document
from bokeh.models import Select
from fee_app.plots import defaults, style

if sys.argv[1] == "remember":
    defaults.remember_defaults()
for shade in ("dark", "light", None):
    document, made = Document(theme=style.theme(shade) if shade else Document().theme), style.chart("t (t_g)", "φ")
    style.pickable(made, made.scatter([1], [2], legend_label="a"), box=True)
    made.vstrip([0], [1])
    document.add_root(made), document.add_root(Select(options=["a"]))
    print(document.to_json(deferred=False)["roots"])
    print([model.properties_with_values() for model in sorted(document.models, key=lambda model: model.id)])
"""


def test_documents_are_the_same_with_remembered_defaults():
    plain, quick = (subprocess.check_output([sys.executable, "-c", SCRIPT, how]) for how in ("plain", "remember"))
    assert plain == quick and b"#94a0b3" in plain
