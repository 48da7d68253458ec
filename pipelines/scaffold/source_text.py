"""Writing a guess as a source file. Text from the dataset is always escaped with `repr`."""

from string import Formatter

from rlprep.pipelines.kinds import has_short_answers, kind_for
from rlprep.pipelines.kinds.sample import Guess
from rlprep.pipelines.prompts import CHOOSE, INSTRUCTIONS
from rlprep.pipelines.scaffold.look import Look
from rlprep.pipelines.scaffold.recipe_text import column_comments, one_line

_FILL_IN = "FILL_IN"
_TEXTS = "pl.List(pl.String)"
_CONSTANTS = {CHOOSE: "CHOOSE"} | {text: f'INSTRUCTIONS["{n}"]' for n, text in INSTRUCTIONS.items()}
_ROW_FUNCTION = '''
def process_fn(example, idx):
    """The rows are in verl's format already. An exception rejects one row."""
{body}
    return example
'''


class _Code:
    """Collects the columns and the imports that expressions need."""

    def __init__(self) -> None:
        self.columns: dict[str, str] = {}
        self.imports: dict[str, set[str]] = {"source": {"Source", "Transform"}}
        self.answer = ""
        """An expression that gives both the ground truth and a fault."""

    def imported(self, module: str, name: str) -> str:
        self.imports.setdefault(module, set()).add(name)
        return name

    def column(self, name: str, dtype: str = "pl.String") -> str:
        self.columns.setdefault(name, dtype)
        return f"pl.col({name!r})"

    def each(self, column: str, reading: str, dtype: str) -> str:
        return f"({column}).map_elements(lambda cell: {reading}, {dtype})"


def left_to_recipes(guess: Guess) -> dict[str, str]:
    """What a recipe's keys read, and a source file's author would have to write."""
    keys, advice = guess.keys, "Leave out --code for a recipe that reads {}, or write that here."
    left = {}
    if named := sorted(keys.keys() & {"messages", "tool_schemas", "shuffle_options"}):
        left["question"] = advice.format(f"them with `{named[0]}`")
    if not has_short_answers(guess) or "several_right" in keys:
        left["answer"] = advice.format("these ground truths")
    return {} if guess.is_verl else left


def source_text(look: Look, guess: Guess) -> str:
    head = ['"""A source for rlprep. Try it with `rlprep preview`."""', "", *column_comments(look)]
    head += [f"# FILL IN {key}. {one_line(advice)}" for key, advice in guess.open.items()]
    body = _row_function(look, guess) if guess.is_verl else _declaration(look, guess)
    return "\n".join([*head, body])


def _row_function(look: Look, guess: Guess) -> str:
    body = "    # Change the row here."
    scorer = _FILL_IN if guess.open else guess.keys.get("scorer") and repr(guess.keys["scorer"])
    if scorer:
        body = '    example["extra_info"] = dict(example.get("extra_info") or {}, scorer=SCORER)'
    names = [f"DATA_SOURCE = {look.name!r}"] * look.is_on_hub
    names += [f"SCORER = {scorer}"] * bool(scorer)
    return "\n".join(["", *names, _ROW_FUNCTION.format(body=body)])


def _declaration(look: Look, guess: Guess) -> str:
    code, keys = _Code(), guess.keys
    transform = _transform(code, guess)
    scorer = None if "scorer" in guess.open else keys.get("scorer")
    text = kind_for(scorer).instruction if scorer else INSTRUCTIONS["boxed"]
    text = INSTRUCTIONS.get(keys.get("answer_format", ""), text)
    if instruction := _CONSTANTS.get(text or ""):
        code.imported("prompts", instruction.partition("[")[0])
    source = {
        "name": repr(look.name),
        **({"config": repr(look.data.config)} if look.data.config else {}),
        "columns": _mapping(code.columns),
        "transform": "TRANSFORM",
        **({"system": repr(keys["system"])} if "system" in keys else {}),
        "instruction": instruction or repr(text),
        "scorer": repr(scorer) if scorer else _FILL_IN,
    }
    imports = (
        f"from rlprep.pipelines.{module} import {', '.join(sorted(names))}"
        for module, names in sorted(code.imports.items())
    )
    calls = [f"ANSWER = {code.answer}\n"] * bool(code.answer)
    calls += [_call("TRANSFORM = Transform", transform), _call("SOURCE = Source", source)]
    return "\n".join(["", "import polars as pl", "", *imports, "", *calls])


def _transform(code: _Code, guess: Guess) -> dict[str, str]:
    keys = guess.keys
    fields = {
        "question": _FILL_IN if "question" in guess.open else _question(code, keys["question"])
    }
    if keys.get("options_in_question"):
        ending = f"{code.imported('kinds.option_cells', 'options_ending')}(cell)"
        whole = fields["question"]
        fields["question"] = code.each(whole, f"{ending}.question", "pl.String")
        fields["options"] = code.each(whole, f"{ending}.texts", _TEXTS)
    if options := keys.get("options"):
        fields["options"] = _options(code, options)
    is_open = guess.open.keys() & {"answer", "answer_is", "several_answers", "decimal"}
    fields["ground_truth"] = _FILL_IN if is_open else _answer(code, guess, fields.get("options"))
    if code.answer:
        fields["fault"] = "ANSWER.fault"
    if "images" in keys:
        fields["images"] = images = code.column(keys["images"], code.imported("source", "IMAGES"))
        # verl wants one tag for each image.
        question = f"({fields['question']}).str.replace_all('<image>', '')"
        fields["question"] = (
            f"pl.lit('<image>').repeat_by({images}.list.len()).list.join('') + {question}"
        )
    if "solution" in keys:
        fields["solution"] = code.column(keys["solution"])
    if "meta" in keys:
        any_type = code.imported("source", "ANY")
        fields["meta"] = _mapping({name: code.column(name, any_type) for name in keys["meta"]})
    return fields


def _options(code: _Code, columns: list[str]) -> str:
    reader = code.imported("kinds.option_cells", "options_in")
    if len(columns) > 1:
        cells, cell = f"pl.concat_list({', '.join(map(code.column, columns))})", "list(cell)"
    else:
        cells = code.column(columns[0], code.imported("source", "ANY"))
        cell = f"{code.imported('read.formats.values', 'spelled')}.decode(cell)"
    return code.each(cells, f"{reader}({cell}, 'options').texts", _TEXTS)


def _question(code: _Code, template: str) -> str:
    if "{" not in template:
        return code.column(template)
    pieces = []
    for literal, column, _, _ in Formatter().parse(template):
        before = f"{literal!r} + " * bool(literal)
        if not column:
            pieces.append(repr(literal))
        elif column.endswith("?"):
            cell = code.column(column[:-1], f"{code.imported('source', 'IfPresent')}(pl.String)")
            pieces.append(f"({before}{cell}.str.strip_chars().replace('', None)).fill_null('')")
        else:
            pieces.append(f"{before}{code.column(column)}.str.strip_chars().replace('', None)")
    return f"({' + '.join(pieces)}).str.strip_chars()"


def _answer(code: _Code, guess: Guess, options: str | None) -> str:
    keys = guess.keys
    if guess.has_several_answers:
        listed = code.column(keys["answer"], _TEXTS)
        return f"pl.struct(target={listed}).struct.json_encode()"
    dtype = "pl.String" if options else code.imported("read.formats.labels", "LABEL")
    answer = code.column(keys["answer"], dtype)
    if keys.get("answer_in_box"):
        answer = f"{code.imported('extract', 'last_box')}({answer})"
    if marker := keys.get("answer_after"):
        answer += f".str.split({marker!r}).list.slice(1).list.last()"
        answer += r".str.extract(r'^\s*(.*)')"
    answer += ".str.strip_chars()"
    match keys.get("answer_is"):
        case None:
            code.answer = f"{code.imported('kinds.written', 'short_answer')}({answer})"
            return "ANSWER.ground_truth"
        case "letter":
            return f"{answer}.str.strip_chars('().').str.to_uppercase()"
        case "text":
            place = f"{code.imported('extract', 'place_of')}({answer}, {options})"
        case kind:
            place = f"{answer}.cast(pl.Int64, strict=False)" + " - 1" * (kind == "position")
    return f"{code.imported('extract', 'letter_at')}({place})"


def _mapping(items: dict[str, str]) -> str:
    return "{\n" + "".join(f"        {key!r}: {value},\n" for key, value in items.items()) + "    }"


def _call(head: str, arguments: dict[str, str]) -> str:
    return (
        f"{head}(\n" + "".join(f"    {key}={value},\n" for key, value in arguments.items()) + ")\n"
    )
