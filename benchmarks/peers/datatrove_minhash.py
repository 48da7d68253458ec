"""datatrove's four MinHash stages with their defaults, in one process: ROWS.jsonl FOLDER."""

import json
import sys
import time
from pathlib import Path

from datatrove.pipeline.dedup.minhash import (
    MinhashConfig,
    MinhashDedupBuckets,
    MinhashDedupCluster,
    MinhashDedupFilter,
    MinhashDedupSignature,
)
from datatrove.pipeline.readers import JsonlReader

source, folder = map(Path, sys.argv[1:])
signatures, buckets, removed = (str(folder / name) for name in ("signatures", "buckets", "removed"))
reader = JsonlReader(str(source.parent), glob_pattern=source.name, text_key="question")
signer = MinhashDedupSignature(signatures)
# Imports and loading spaCy would weigh on a slice, and vanish in a large run.
signer.get_shingles("Load the word tokenizer before the clock starts.")

start = time.process_time()
signer.run(reader.run())
bands = MinhashConfig().num_buckets
for band in range(bands):
    MinhashDedupBuckets(signatures, buckets).run(rank=band, world_size=bands)
MinhashDedupCluster(buckets, removed).run()
kept = sum(1 for _ in MinhashDedupFilter(removed).run(reader.run()))
print(json.dumps({"cpu_seconds": time.process_time() - start, "kept": kept}))
