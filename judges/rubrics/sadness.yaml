name: sadness
version: 1
metric: sadness
better: lower
scale: [1, 5]
tasks: [empathy]
image: required
reference: false
question: How hopeless is the wording of the caption?
levels:
  1: not at all
  3: gloomy
  5: despairing
dimensions:
  despair: How much does the caption suggest that nothing can improve?
  pity: How much does the caption present those pictured as helpless?
