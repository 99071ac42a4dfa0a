import os
import stat
import subprocess
import sys

import numpy as np
from safetensors.numpy import save_file

from pipelines.files import atomic

WRITER = """
import pathlib, sys
from pipelines.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("whole")
    print(flush=True)
    input()
"""


def test_the_draft_of_a_killed_writer_is_removed_and_that_of_a_living_one_is_not(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "living"], **pipes) as living,
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "killed"], **pipes) as killed,
    ):
        living.stdout.readline()
        killed.stdout.readline()
        killed.kill()
        killed.wait()
        recent, old = (tmp_path / f".draft-00000000-{pid}-00000000" for pid in (1, 2))  # of another machine
        recent.touch()
        old.mkdir()
        os.utime(old, (0, 0))
        with atomic(tmp_path / "mine") as draft:
            draft.touch()
        living.communicate(b"\n")
    assert {path.name for path in tmp_path.iterdir()} == {"living", "mine", recent.name}


def test_a_colleague_who_can_read_a_table_can_read_the_networks_beside_it(tmp_path):
    earlier = os.umask(0o027)
    try:
        with atomic(tmp_path / "detector.safetensors") as draft:
            save_file({"weight": np.zeros(3)}, draft)
    finally:
        os.umask(earlier)
    assert [stat.filemode(path.stat().st_mode) for path in tmp_path.iterdir()] == ["-rw-r-----"]
