"""Generated repositories, and what `load_dataset` makes of them."""

import json
from pathlib import Path
from random import Random

import polars as pl
import pyarrow as pa

_USUAL = ("train", "training", "validation", "val", "dev", "test", "eval")
_ANY = ("train", "test", "validation", "dev", "hard", "testmini", "test_gen", "train_sft")
_PLACES = (
    "{word}",
    "quiz_{word}",
    "{word}-{number}",
    "{word}/part{number}",
    "dataset/{word}",
    "data/en/{word}.v{number}",
    "data/{word}/{number}",
    "contest{number}",
    "data/extra{number}",
)


def write_rows(path: Path, count: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = pl.DataFrame({"q": [f"What follows {n}?" for n in range(count)], "a": "more"})
    if path.suffix == ".arrow":
        table = rows.to_arrow()
        with pa.ipc.new_stream(str(path), table.schema) as stream:
            stream.write_table(table)
    else:
        getattr(rows, f"write_{path.suffix[1:].replace('jsonl', 'ndjson')}")(path)


def generated_layout(folder: Path, random: Random) -> str | None:
    """Fill the folder, and return the config to ask for."""
    suffix = random.choice((".jsonl", ".json", ".csv", ".parquet", ".arrow"))
    stems = {
        random.choice(_PLACES).format(word=random.choice(_USUAL), number=random.randrange(3))
        for _ in range(random.randint(1, 5))
    }
    for split in random.sample(_ANY, random.choice((0, 0, 1, 3))):
        total = random.randint(1, 2)
        stems |= {f"data/{split}-{number:05}-of-{total:05}" for number in range(total)}
    paths = [stem + suffix for stem in sorted(stems)]
    hidden = [f"{place}train{suffix}" for place in ("._", ".ipynb_checkpoints/", "__MACOSX/")]
    for number, path in enumerate(paths + random.sample(hidden, random.randrange(3))):
        write_rows(folder / path, 2**number)
    if random.random() < 0.6:
        return None

    def config(name: str) -> dict[str, object]:
        path = random.choice(paths)
        if "/" in path and random.random() < 0.3:
            return {"config_name": name, "data_dir": path.partition("/")[0]}
        patterns = (
            path,
            f"{path.partition('/')[0]}/**" if "/" in path else f"*{suffix}",
            f"**/*{suffix}",
        )
        splits = random.sample(_ANY, random.randint(1, 3))
        files = [{"split": split, "path": random.choice(patterns)} for split in splits]
        return {"config_name": name, "data_files": files}

    names = random.sample(("default", "en", "fr"), random.randint(1, 2))
    (folder / "README.md").write_text(f"---\nconfigs: {json.dumps([*map(config, names)])}\n---\n")
    return None if len(names) == 1 or "default" in names else random.choice(names)


def counts_in_datasets(folder: Path, config: str | None, cache: Path) -> dict[str, int]:
    from datasets import load_dataset

    loaded = load_dataset(str(folder), config, cache_dir=str(cache))
    return {str(split): len(rows) for split, rows in loaded.items()}
