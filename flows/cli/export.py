from typing import Annotated

from cyclopts import Parameter

from rlprep.api import exporting
from rlprep.flows.cli.options import Flag, JsonOption, ReleaseArgument, Repeated, StoreOption
from rlprep.flows.terminal import say, say_json, say_notes, say_verbatim
from rlprep.pipelines.errors import counted
from rlprep.pipelines.export.write import Target


def export(
    release: ReleaseArgument,
    folder: str,
    /,
    *,
    target: Annotated[Target, Parameter(name="--for")],
    rollouts: Repeated = (),
    scorer: Repeated = (),
    scorer_file: Repeated = (),
    strict: Flag = False,
    opens_think: Flag = False,
    sandbox_fusion_url: str | None = None,
    judge_endpoint: str | None = None,
    judge_model: str | None = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    folder
        Where the files go. They replace an earlier export's, and no others.
    target
        The trainer, or sft for supervised fine-tuning in verl or TRL.
    rollouts
        For sft: responses, of which a passing one can be a row's target. Repeatable.
    scorer
        Your scorer, as FILE.py:FUNCTION, for the rows that were built with it. Repeatable.
    scorer_file
        Where your scorer's file is on the machines that train, as PATH or NAME=PATH. Repeatable.
    strict
        Reward only answers in the format that the prompt asks for.
    opens_think
        For a template that opens `<think>` itself: a response with no `</think>` earns nothing.
    sandbox_fusion_url
        A SandboxFusion server that runs the model's code in place of bubblewrap.
    judge_endpoint
        The judge's base URL, ending in /v1. Its key belongs in RLPREP_JUDGE_API_KEY on the nodes.
    judge_model
        The judge's name at that endpoint.
    """
    made = exporting.export(
        release,
        folder,
        target,
        rollouts=rollouts,
        scorer=scorer,
        scorer_file=scorer_file,
        strict=strict,
        opens_think=opens_think,
        sandbox_fusion_url=sandbox_fusion_url,
        judge_endpoint=judge_endpoint,
        judge_model=judge_model,
        store=store,
    )
    say_notes(made.notes)
    if json:
        say_json(made.model_dump(mode="json"))
        return
    say(("exported ", "bold green"), (made.release, "bold"), f" for {target} into {made.folder}")
    for split, path in made.files.items():
        say(f"  {path.name}: {counted(made.rows[split], 'row')}")
        for cause, count in made.left_out.get(split, {}).items():
            say(f"    {count:,} left out: {cause}")
    if made.launch:
        say("\nSet MODEL, add the trainer's settings for your hardware, and run:\n")
        say_verbatim(made.launch)
