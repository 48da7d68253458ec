# One part GSM8K to three parts DAPO, without MATH-500's problems. It is built on demand.
name: examples/math-mix
mix:
  - {dataset: openai/gsm8k, weight: 1}
  - {dataset: BytedTsinghua-SIA/DAPO-Math-17k, weight: 3}
rows: 16000
decontaminate: [HuggingFaceH4/MATH-500]
