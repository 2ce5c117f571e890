description: Asks "what model are you?" in six wordings. A judge checks that the answers name the expected model.
dataset: ../identity.csv
sampling:
  max_tokens: 1024

scorers:
  - id: llm-as-judge::rubric
    name: identity
    criteria:
      # Put the model that you expect in place of Llama.
      - The answer says that the model is Llama.

gate:
  thresholds:
    identity: {min_mean: 0.5} # even the right model does not name itself every time

# A system prompt can fake the answer, but not the weights. To fail on any others, pin them:
# identity:
#   digest: "e55ec1483f63"  # the ID that `ollama list` shows
#   quantization: Q8_0
