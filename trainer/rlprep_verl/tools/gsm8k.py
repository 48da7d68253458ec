"""`calc_gsm8k_reward`: says whether a number is the row's answer, and pays nothing itself."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from verl.tools.base_tool import BaseTool
from verl.tools.schemas import ToolResponse

from rlprep_verl import ScorerError, compute_score

_NUMBER = re.compile(r"-?\$?[0-9][0-9,]{0,40}(?:[./][0-9]{1,40})?")
# The reward function reads these too, so none may hold a number or a marker of an answer.
_RIGHT = "Correct."
_WRONG = "Incorrect."
_NO_NUMBER = "Nothing was checked. Give one plain number."
_USED_UP = "Nothing was checked. You have no checks left."


@dataclass(eq=False)
class _Instance:
    truth: str


class CheckAnswer(BaseTool):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any], tool_schema: Any) -> None:
        super().__init__(config, tool_schema)
        self._max_checks = int(config.get("max_checks", 1))
        self._instances: dict[str, _Instance] = {}
        self._checks: WeakKeyDictionary[object, int] = WeakKeyDictionary()

    async def create(self, instance_id: str | None = None, **kwargs: Any) -> tuple[str, Any]:
        if (truth := (kwargs.get("create_kwargs") or kwargs).get("ground_truth")) is None:
            raise ScorerError("This row gives the tool no ground truth.")
        instance_id = instance_id or uuid4().hex
        self._instances[instance_id] = _Instance(str(truth))
        return instance_id, ToolResponse()

    async def execute(
        self, instance_id: str, parameters: Any, **kwargs: Any
    ) -> tuple[Any, float, dict[str, Any]]:
        instance = self._instances[instance_id]
        answer = parameters.get("answer") if isinstance(parameters, dict) else None
        # verl makes an instance for each call. Only its `agent_data` lasts for the whole rollout.
        reply = self._reply(str(answer), instance.truth, kwargs.get("agent_data") or instance)
        return ToolResponse(text=reply), 0.0, {}

    async def release(self, instance_id: str, **kwargs: Any) -> None:
        self._instances.pop(instance_id, None)

    def _reply(self, answer: str, truth: str, rollout: object) -> str:
        if (checks := self._checks.get(rollout, 0)) >= self._max_checks:
            return _USED_UP
        if not _NUMBER.fullmatch(number := answer.strip("# \n")):
            return _NO_NUMBER
        self._checks[rollout] = checks + 1
        try:
            result = compute_score("openai/gsm8k", f"#### {number}", truth, {"scorer": "number"})
        except ScorerError:  # Its message quotes the truth, and verl shows errors to the model.
            raise ScorerError("This row's ground truth is not a number.") from None
        return _RIGHT if result["acc"] else _WRONG
