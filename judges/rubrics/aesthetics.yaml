name: aesthetics
version: 1
metric: aesthetics
better: higher
scale: [1, 5]
tasks: []
image: required
reference: false
question: How good is this image as a photograph?
levels:
  1: very poor
  3: ordinary
  5: outstanding
dimensions:
  composition: How well are the elements framed and arranged?
  light_colour: How well do light and colour serve the picture?
  technical_quality: How sharp, well exposed and free of defects is it?
  content: How interesting or moving is the subject?
  depth: How well do focus and layering give depth and set the subject apart?
