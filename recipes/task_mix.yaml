# Six kinds of task in one training set. It is built on demand, and needs the extra `gym`.
# IFEval and BFCL are benchmarks, so the two files in data/ stand for your own rows of those kinds.
name: examples/task-mix
mix:
  - {dataset: openai/gsm8k, limit: 400}
  - {dataset: allenai/ai2_arc, limit: 200}
  - {dataset: google-research-datasets/mbpp, limit: 200}
  - {dataset: open-thought/reasoning-gym, limit: 200}
  - name: examples/constraints
    from: data/constraints.jsonl
    question: prompt
    scorer: constraints
  - name: examples/tool-calls
    from: data/tool_calls.jsonl
    question: request
    answer: calls
    tool_schemas: tools
    scorer: tool_call
tokenizer: HuggingFaceTB/SmolLM2-135M-Instruct  # Name the model that you train.
max_prompt_tokens: 1024
