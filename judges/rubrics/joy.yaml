name: joy
version: 1
metric: joy
better: higher
scale: [1, 5]
tasks: [empathy]
image: required
reference: false
question: How much warmth or hope does the caption express, in a way that suits the image?
levels:
  1: none, or out of place
  3: some
  5: much, and fitting
dimensions:
  warmth: How warm is the tone of the caption?
  hope: How much hope does the caption express that suits the image?
