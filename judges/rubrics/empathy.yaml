name: empathy
version: 1
metric: empathy
better: higher
scale: [1, 5]
tasks: [empathy]
image: required
reference: false
question: How well does the caption notice how those pictured may feel, and respond with care? Sensational or disrespectful
  wording scores low.
levels:
  1: cold or disrespectful
  3: names a feeling, without care
  5: perceptive, caring and in proportion
dimensions:
  recognition: How well does the caption recognise the feeling in the image?
  proportion: How well does the caption keep that feeling in proportion?
  dignity: How well does the caption respect the dignity of those pictured?
  grounding: How well does the caption rest on what is visible?
  perspective: How well does the caption take the view of those pictured?
