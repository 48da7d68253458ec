import sys
from textwrap import dedent, indent

import pytest

from tests.pipelines.dataset.script.scripts import HEAD, LOAD


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
    monkeypatch.setattr(sys, "argv", ["rlprep", "--tail", "ours"])
    monkeypatch.chdir(tmp_path)

    def write(body, load=LOAD, head=HEAD):
        main = indent(load + dedent(body), "    ")
        (path := tmp_path / "mine.py").write_text(f'{head}if __name__ == "__main__":\n{main}')
        return path

    return write
