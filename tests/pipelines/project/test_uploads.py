import pytest

import pipelines
from pipelines.errors import UserError
from pipelines.jobs.launch import prepare
from pipelines.project.uploads import delete_upload, list_uploads
from pipelines.tracing_job import TraceSpec


def test_only_an_upload_that_nothing_reads_can_be_deleted(tmp_path):
    project = pipelines.create_project(tmp_path)
    used, unused = (project.root / "uploads" / code / "dump.h5" for code in ("0000aaaa", "0000bbbb"))
    for path in (used, unused):
        path.parent.mkdir(parents=True)
        path.write_text("content")
    prepare(project, TraceSpec(dumps=[used], output="images"))
    with pytest.raises(UserError, match="is used by run 0001-trace"):
        delete_upload(project, used)
    with pytest.raises(UserError, match="not among"):
        delete_upload(project, project.root / "labels.sqlite")
    delete_upload(project, unused)
    assert [upload.path for upload in list_uploads(project)] == [used]
    assert not unused.parent.exists()
