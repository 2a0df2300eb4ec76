# @package _global_
# Another system on our test sets and scorer: name=whisper-small evaluate.model=openai/whisper-small
name: ???
stages: [evaluate]
evaluate:
  model: ???
