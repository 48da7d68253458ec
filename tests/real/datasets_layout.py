"""Runs beside `datasets`: the files of each repository, by config and split."""

from pathlib import Path

from datasets import get_dataset_config_names, load_dataset_builder


def main(repos: list[str]) -> dict:
    return {
        repo: {config: _files(repo, config) for config in get_dataset_config_names(repo)}
        for repo in repos
    }


def _files(repo: str, config: str) -> dict[str, list[str]]:
    splits = load_dataset_builder(repo, config).config.data_files
    return {
        str(split): [Path(file).relative_to(repo).as_posix() for file in files]
        for split, files in splits.items()
    }
