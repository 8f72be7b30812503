# `--judge local`: small open models of two families that run on a CPU. They show the method; they are weak judges.
judges:
  - model: HuggingFaceTB/SmolVLM-500M-Instruct
    processor_args: {do_image_splitting: false}
  - model: google/flan-t5-base
probe: true
