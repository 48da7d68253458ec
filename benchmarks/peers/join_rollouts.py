"""Join FOLDER's dumps to its rows, with today's code or with release f975ee7's in OLD_CODE."""

import hashlib
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

folder, *old_code = map(Path, sys.argv[1:])
if old_code:
    sys.path[:0] = [str(old_code[0]), str(old_code[0] / "trainer")]
    from pipelines.training.dumps import pin_dumps
    from pipelines.training.pass_rates import tally
    from pipelines.training.staged_rows import StagedRows

    from pipelines.staging import stage as spill
else:
    from rlprep.pipelines.rollouts.dumps import pin_dumps
    from rlprep.pipelines.rollouts.pass_rates import tally
    from rlprep.pipelines.rollouts.staged_rows import StagedRows
    from rlprep.pipelines.staging import spill

    tally = partial(tally, members=())

with tempfile.TemporaryDirectory() as scratch:
    batches = pq.ParquetFile(folder / "rows.parquet").iter_batches(10_000)
    parts = [spill(Path(scratch), pa.table(batch)) for batch in batches]
    start = time.process_time()
    dumps, rows = pin_dumps([str(folder / "dumps")], Path(scratch)), StagedRows(parts)
    counts = tally(dumps, rows, np.ones(len(rows.problems), np.bool_))
    seconds = time.process_time() - start

rates = hashlib.sha256(counts.rollouts.tobytes() + counts.passes.tobytes()).hexdigest()
print(json.dumps({"seconds": seconds, "found": {"fates": counts.fates, "rates": rates}}))
