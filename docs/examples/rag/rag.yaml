dataset: questions.csv
app:
  url: http://127.0.0.1:8123/ask
  body: {question: "{input}"}
  answer: answer
  context: documents.*.text
  sources: documents.*.id
scorers: [match, retrieval_recall]
