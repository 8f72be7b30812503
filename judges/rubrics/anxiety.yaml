name: anxiety
version: 1
metric: anxiety
better: lower
scale: [1, 5]
tasks: [empathy]
image: required
reference: false
question: How alarmist is the wording of the caption?
levels:
  1: calm
  3: uneasy
  5: panicked
dimensions:
  threat: How much does the caption dwell on danger that the image does not show?
  urgency: How much does the caption press the reader to worry?
