import math
import shlex
from typing import Annotated

from cyclopts import Parameter, validators

from rlprep.flows.cli.options import Flag, JsonOption, ReleaseArgument, Repeated, StoreOption
from rlprep.flows.terminal import say_json, say_notes, say_verbatim
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.export.verl.overrides import Backend, Tracing, ValidationSampling, plan_launch
from rlprep.pipelines.export.verl.services import Judge
from rlprep.pipelines.store.release import open_complete

_DEFAULT_CLIP = 5.0
_DEFAULT_SAMPLES = 5
_DEFAULT_TEMPERATURE = 1.0


def verl_args(
    *releases: ReleaseArgument,
    strict: Flag = False,
    opens_think: Flag = False,
    scorer_file: Repeated = (),
    tool_config: str | None = None,
    judge_endpoint: str | None = None,
    judge_model: str | None = None,
    grpo_clip: Flag = False,
    advantage_clip: Annotated[float | None, Parameter(validator=validators.Number(gt=0))] = None,
    val_samples: Annotated[int | None, Parameter(validator=validators.Number(gt=0))] = None,
    val_temperature: float | None = None,
    trace: Backend | None = None,
    token2text: Annotated[bool | None, Parameter(negative_none=())] = None,
    trace_samples: Annotated[int | None, Parameter(validator=validators.Number(gt=0))] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    strict
        Reward only answers in the format that the prompt asks for.
    opens_think
        For a template that opens `<think>` itself: a response with no `</think>` earns nothing.
    scorer_file
        Where your scorer's file is on the machines that run verl, as PATH or NAME=PATH. Repeatable.
    tool_config
        Where verl's tool config is on the machines that run verl. By default ours, for GSM8K.
    judge_endpoint
        The judge's base URL, ending in /v1. Its key belongs in RLPREP_JUDGE_API_KEY on the nodes.
    judge_model
        The judge's name at that endpoint.
    grpo_clip
        Use GRPO with clipped advantages.
    advantage_clip
        The bound for --grpo-clip, which this implies. By default 5.
    val_samples
        Sample this many responses to each validation row, as in avg@32.
    val_temperature
        The temperature for --val-samples. By default 1.
    trace
        Record rollouts with this backend.
    token2text
        Put the decoded prompt and response into traces. On by default.
    trace_samples
        The samples that each worker traces in a step. By default 5.
    """
    if not releases:
        raise UsageError("Name a release, as in `rlprep verl-args openai/gsm8k`.")
    if not trace and (token2text is not None or trace_samples):
        raise UsageError("--token2text and --trace-samples need --trace weave or --trace mlflow.")
    if advantage_clip is not None and not math.isfinite(advantage_clip):
        raise UsageError("--advantage-clip must be a finite number above 0.")
    if val_temperature is not None and not (val_samples and 0 < val_temperature < math.inf):
        raise UsageError("--val-temperature needs --val-samples, and a finite number above 0.")
    temperature = val_temperature or _DEFAULT_TEMPERATURE
    judge = Judge(judge_endpoint, judge_model)
    opened = [open_complete(store, release) for release in releases]
    launch = plan_launch(
        opened,
        strict=strict,
        opens_think=opens_think,
        scorer_files=scorer_file,
        judge=judge,
        tool_config=tool_config,
        advantage_clip=advantage_clip or (_DEFAULT_CLIP if grpo_clip else None),
        validation=ValidationSampling(val_samples, temperature) if val_samples else None,
        tracing=trace
        and Tracing(trace, token2text is not False, trace_samples or _DEFAULT_SAMPLES),
    )
    say_notes(launch.notes)
    if json:
        labels = [release.label for release in opened]
        say_json({"releases": labels, "overrides": launch.overrides, "notes": launch.notes})
    else:
        say_verbatim(shlex.join(launch.overrides))
