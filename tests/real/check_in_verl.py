"""Runs in verl's environment: how far `RLHFDataset` gets with each list of files."""

import runpy
from pathlib import Path

import datasets
import verl
from omegaconf import OmegaConf
from verl.utils.dataset.rl_dataset import RLHFDataset
from verl.utils.reward_score import default_compute_score


def main(request):
    datasets.disable_progress_bars()
    config = OmegaConf.load(Path(verl.__file__).parent / "trainer/config/data/legacy_data.yaml")
    estimator = runpy.run_path(request["estimator_example"])
    return {
        "outcomes": {name: outcome(files, config) for name, files in request["lists"].items()},
        "advantages": [float(estimator[name]) for name in ("right", "wrong")],
    }


def outcome(files, config):
    stage = "load"
    try:
        # Until the rollout, verl asks only whether there is a processor.
        dataset = RLHFDataset(files, tokenizer=None, config=config, processor=object())
        stage = "read"
        rows = [dataset[number] for number in range(len(dataset))]
    except Exception as error:
        return {"fails_at": stage, "error": repr(error)}
    return {
        "fails_at": None,
        "stock_scores": all(map(is_scored, rows)),
        "null_agent": any(row.get("agent_name", "") is None for row in rows),
        "null_tool": any(None in (row["tools_kwargs"] or {}).values() for row in rows),
    }


def is_scored(row):
    """As verl's reward manager would. No list here has code rows, whose scorer runs programs."""
    try:
        response = r"<answer>1</answer> \boxed{1} #### 1"
        default_compute_score(row["data_source"], response, row["reward_model"]["ground_truth"])
    except (NotImplementedError, KeyError, TypeError):
        return False
    return True
