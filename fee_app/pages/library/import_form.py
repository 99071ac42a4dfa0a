"""The Library page's form that imports a sheet or a list of labels."""

from pathlib import Path

from fee_app.components.flex import Flex, Part
from fee_app.components.table import Table
from fee_app.ui.cards import heading
from fee_app.ui.fields import button, path_field, select, text
from fee_app.ui.layout import box, column, note, row, toolbar
from fee_app.ui.settings import helped
from fee_app.ui.visit import Visit
from pipelines.errors import UserError
from pipelines.labels.batches import undo_batch
from pipelines.labels.importing import Imported, import_labels
from pipelines.words import counted

CLASSES = {"In the file": "", "FEE": "fee", "non-FEE": "non-fee"}


class ImportForm:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.path = path_field("File of labels", "/data/labels.csv", upload=True)
        self.annotator = text("Whose labels")
        self.label = select("Class of a name list", CLASSES)
        self.result = column()
        visit.name_fields(annotator=self.annotator, label=self.label)

    def card(self, close: Part) -> Flex:
        actions = toolbar(
            button("Dry run", lambda: self._import(dry_run=True)),
            button("Import", lambda: self._import(dry_run=False), primary=True),
            close,
        )
        return box(
            heading(self.visit, "Import labels"),
            helped(
                self.path, "A spreadsheet with each image's file name or id and its label, or a list of file names."
            ),
            row(
                column(helped(self.annotator, "Leave it empty if the file has a column of annotators.")),
                column(helped(self.label, "For a file that only lists names: what all of its images are.")),
            ),
            actions,
            self.result,
        )

    def _import(self, *, dry_run: bool) -> None:
        if not self.path.value.strip():
            raise UserError("“File of labels” is empty. Upload a file, or name one on the server.")
        path = Path(self.path.value.strip()).expanduser()
        annotator = self.annotator.value.strip() or None
        label = self.label.value or None

        def work() -> Imported:
            return import_labels(self.visit.project, path, annotator=annotator, label=label, dry_run=dry_run)

        self.visit.as_owner(work, lambda imported: self._report(imported, dry_run=dry_run))

    def _report(self, imported: Imported, *, dry_run: bool) -> None:
        words = f"Dry run: {imported} Nothing was stored." if dry_run else str(imported)
        parts: list[Part] = [note(words, "plain")]
        if imported.batch:
            parts.append(toolbar(button("Undo", lambda: self._undo(imported.batch))))
        if len(imported.unmatched):
            parts.append(Table(imported.unmatched, tallest=200))
        self.result.objects = parts

    def _undo(self, batch: str) -> None:
        def undone(count: int) -> None:
            self.result.objects = [note(f"The import of {counted(count, 'label[s]')} is undone.", "plain")]

        self.visit.as_owner(lambda: undo_batch(self.visit.project, batch, self.visit.person), undone)
