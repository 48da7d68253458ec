# Each night at 03:00 UTC. With nothing new upstream, the run ends as Unchanged.
dataset: openai/gsm8k
schedule: "0 3 * * *"
