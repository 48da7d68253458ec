"""A change to our code is a change of input. Shown on a copy of the packages."""

import shutil

import pyarrow.parquet as pq
import pytest

from tests.support.parts import CHECKOUT
from tests.support.stores import GSM8K

pytestmark = pytest.mark.slow


def test_a_changed_suffix_in_an_imported_helper_gives_a_new_version(rlprep, gsm8k_copy, tmp_path):
    package = shutil.copytree(CHECKOUT / "src" / "rlprep", tmp_path / "code" / "rlprep")
    code = package / "pipelines"
    with (code / "sources" / "gsm8k.py").open("a") as source:
        source.write(
            "from dataclasses import replace\n"
            "from rlprep.pipelines.wording import SUFFIX\n"
            "SOURCE = replace(SOURCE, instruction=SUFFIX)\n"
        )

    def build_with(suffix):
        (code / "wording.py").write_text(f"SUFFIX = {suffix!r}\n")
        env = {"PYTHONPATH": str(package.parent)}
        built = rlprep("build", GSM8K, "--from", gsm8k_copy, "--json", env=env).json
        prompt = pq.read_table(built["train_files"])["prompt"][0].as_py()
        assert (built["status"], prompt[0]["content"]) == (
            "published",
            f"What is 0 plus 1? {suffix}",
        )
        return built["version"]

    assert build_with("Think.") != build_with("Think hard.")
