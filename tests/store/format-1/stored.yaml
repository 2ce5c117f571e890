dataset: cases.csv
prompt: brief@v1
sampling: {max_tokens: 24, repeat_penalty: 1}
scorers: [match, {id: llm-as-judge::same, name: judge}]
