"""Each case is a fresh interpreter, because Prefect reads its settings on import."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

URL = "http://127.0.0.1:4321/api"
PROFILES = f'[profiles.none]\n[profiles.team]\nPREFECT_API_URL = "{URL}"\n'
SCRIPT = """
import sys
from rlprep.flows.server.configured import configured_api_url
from rlprep.pipelines.errors import UsageError

try:
    print(configured_api_url(), "prefect" in sys.modules)
except UsageError as error:
    print(error)
"""


def ask(folder: Path, files: dict[str, str], script: str = SCRIPT, **variables: str) -> str:
    """The URL found and whether Prefect was imported, or else the error."""
    (folder / "home").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    environment = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
    environment |= {
        "PREFECT_HOME": str(folder / "home"),
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    }
    return subprocess.check_output(
        [sys.executable, "-c", script], cwd=folder, env=environment | variables, text=True
    ).strip()


def test_no_configuration_is_answered_without_importing_prefect(tmp_path: Path) -> None:
    assert ask(tmp_path, {}) == "None False"


def test_files_that_name_no_server_do_not_cost_the_import(tmp_path: Path) -> None:
    files = {
        ".env": "HF_TOKEN=x\n",
        "pyproject.toml": '[project]\ndependencies = ["prefect"]\n',
        "home/profiles.toml": f'active = "none"\n{PROFILES}',
    }
    assert ask(tmp_path, files) == "None False"


@pytest.mark.parametrize(("value", "answer"), [(URL, f"{URL} False"), ("", "None False")])
def test_the_variable_beats_files_without_the_import(
    tmp_path: Path, value: str, answer: str
) -> None:
    files = {"prefect.toml": 'api.url = "http://127.0.0.1:1/api"\n'}
    assert ask(tmp_path, files, PREFECT_API_URL=value) == answer


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(".env", f"PREFECT_API_URL={URL}\n", id="dotenv"),
        pytest.param("prefect.toml", f'api.url = "{URL}"\n', id="prefect"),
        pytest.param("pyproject.toml", f'[tool.prefect]\napi.url = "{URL}"\n', id="pyproject"),
        pytest.param("home/profiles.toml", f'active = "team"\n{PROFILES}', id="profile"),
    ],
)
def test_a_server_named_in_a_file_is_found(tmp_path: Path, name: str, text: str) -> None:
    assert ask(tmp_path, {name: text}) == f"{URL} True"


def test_the_profile_variable_overrides_the_active_profile(tmp_path: Path) -> None:
    files = {"home/profiles.toml": f'active = "none"\n{PROFILES}'}
    assert ask(tmp_path, files, PREFECT_PROFILE="team") == f"{URL} True"


def test_a_password_is_found_in_the_profile(tmp_path: Path) -> None:
    files = {"home/profiles.toml": f'active = "team"\n{PROFILES}PREFECT_API_AUTH_STRING = "a:b"\n'}
    script = SCRIPT.replace("configured_api_url", "configured_password")
    assert ask(tmp_path, files, script, PREFECT_API_URL=URL) == "a:b True"


def test_a_broken_settings_file_is_a_usage_error(tmp_path: Path) -> None:
    answer = ask(tmp_path, {"prefect.toml": "api.url = \n"})
    assert answer.startswith("Prefect can't read its settings")
    assert "--direct" in answer
