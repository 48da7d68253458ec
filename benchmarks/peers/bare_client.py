"""Ask for each prompt's responses, 64 requests at a time, and only count them."""

import asyncio
import json
import sys

import aiohttp
import pyarrow.parquet as pq


async def main(endpoint, samples, *files):
    batches = (
        b for file in files for b in pq.ParquetFile(file).iter_batches(256, None, ["prompt"])
    )
    prompts = (prompt for batch in batches for prompt in batch["prompt"].to_pylist())

    async def ask(session):
        count = 0
        for prompt in prompts:
            body = {"model": "m", "messages": prompt, "n": int(samples), "seed": 0}
            async with session.post(f"{endpoint}/chat/completions", json=body) as reply:
                count += len((await reply.json())["choices"])
        return count

    async with aiohttp.ClientSession() as session:
        counts = await asyncio.gather(*(ask(session) for _ in range(64)))
    print(json.dumps({"responses": sum(counts)}))


asyncio.run(main(*sys.argv[1:]))
