"""The tool that the rows of `openai/gsm8k.tool` call in verl's agent loop."""

from pathlib import Path

CONFIG = Path(__file__).with_name("gsm8k.yaml")
CONFIG_VARIABLE = "RLPREP_VERL_TOOL_CONFIG"
"""Holds the path of `CONFIG` in every process that has loaded our plugin for verl."""
