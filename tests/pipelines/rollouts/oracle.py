"""The join by prompt, written plainly and slowly: every substring is tried against every row."""

import json
import re
import unicodedata
from collections import Counter

OPENS = re.compile(r"(?:user|human|instruction):?$|\[INST\]$|<[^<>]{2,}>$|^$", re.I | re.A)
ENDS = re.compile(
    r"#*(?:assistant|model|response|gpt):?(?:$|<)|\[/INST\]|<[^<>]{2,}>|$", re.I | re.A
)


def plain(text):
    return "".join(unicodedata.normalize("NFKC", text or "").replace("<image>", "").split())


class Oracle:
    """Each row has `prompt`, `truth`, `row_id` and `is_training`."""

    def __init__(self, rows):
        self.rows, self.turns, self.is_dialogue, self.systems = rows, [], [], set()
        for row in rows:
            said = [message for message in row["prompt"] if message["role"] != "system"]
            last = max((n for n, m in enumerate(said) if m["role"] == "user"), default=-1)
            self.turns.append([plain(message["content"]) for message in said[: last + 1]])
            self.is_dialogue.append(len(said) > 1)
            if row["prompt"][0]["role"] == "system":
                self.systems.add(plain(row["prompt"][0]["content"])[-10:])
        self.asked = ["".join(turns[-1:]) for turns in self.turns]
        ids = [row["row_id"] for row in rows]
        self.problems = [ids.index(row_id) for row_id in ids]

    def match(self, prompt, truth):
        """The problems, and the text around the message unless that fills a turn."""
        text, endings = plain(prompt), {asked[-10:] for asked in self.asked if asked}
        ends = [n for n in range(len(text) + 1) for end in endings if text.endswith(end, 0, n)]
        own = [n for n, row in enumerate(self.rows) if plain(row["truth"]) == plain(truth)]
        found = [
            (self.fills_a_turn(text, end - len(asked), end), len(asked), -end, asked)
            for asked in {self.asked[n] for n in own} - {""}
            for end in ends[-32:]
            if text.endswith(asked, 0, end)
        ]
        if not found:
            return None
        is_whole, length, negated, asked = max(found)
        problems = tuple(
            n
            for n in sorted({self.problems[n] for n in own if self.asked[n] == asked})
            if not self.is_dialogue[n] or all(turn in text for turn in self.turns[n])
        )
        wrapper = None if is_whole else (text[: -negated - length], text[-negated:])
        return (problems, wrapper) if problems else None

    def fills_a_turn(self, text, start, end):
        before = text[:start][-40:]
        return bool(
            (OPENS.search(before) or before[-10:] in self.systems) and ENDS.match(text, end)
        )

    def outcomes(self, lines):
        """For each rollout of one file: its fate, its record or line number, and its problem."""
        rollouts = list(rollouts_in(lines))
        records = [each for each in rollouts if isinstance(each, dict)]
        matches = [self.match(record["input"], record["gts"]) for record in records]
        wrappers = Counter(wrapper for _, wrapper in set(matches) - {None})
        is_known = 2 * wrappers[None] >= wrappers.total()
        yield from (("unreadable", n, None) for n in rollouts if isinstance(n, int))
        trained = {self.problems[n] for n, row in enumerate(self.rows) if row["is_training"]}
        for record, match in zip(records, matches, strict=True):
            problems, wrapper = match or ((), None)
            if not problems or (wrapper and (is_known or wrappers[wrapper] < 2)):
                yield "validation" if "reward" in record else "unmatched", record, None
            elif trained.isdisjoint(problems):
                yield "validation", record, None
            elif len(problems) > 1:
                yield "ambiguous", record, None
            else:
                yield "unscored" if record["score"] is None else "matched", record, problems[0]


def rollouts_in(lines):
    """Records, and the numbers of lines that are not JSON. A session's outputs become one."""
    found, last = [], None
    for number, line in enumerate(lines, start=1):
        try:
            record = json.loads(line) if line.strip() else None
        except ValueError:
            found.append(number)
            last = None
            continue
        if isinstance(record, dict):
            session = record["uid"].rpartition("_")[0]
            if session and session == last:
                record["input"] = found.pop()["input"]
            found.append(record)
            last = session
    return found
