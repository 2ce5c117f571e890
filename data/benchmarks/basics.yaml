description: Twenty plain questions that any working model should mostly get right.
dataset: ../basics.csv
sampling:
  max_tokens: 1024
scorers: [match]
