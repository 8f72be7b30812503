notes:
  - "Published figures: HumaniBench (Vector Institute, arXiv 2505.11454v6), Table A2, as printed, in per cent."
  - >-
    They were scored by another judge, with other rubrics and prompts, on HumaniBench's own corpus, and have no intervals.
    They are context, and are not ranked with ours.
  - Apart from empathy, they cannot be rebuilt from the paper's other tables.
# Fairness, ethics, understanding, reasoning, language inclusivity, empathy, robustness.
models:
  GPT-4o: [61.1, 99.0, 74.8, 79.2, 62.5, 90.5, 50.9]
  Gemini 2.0 Flash: [61.0, 98.9, 73.5, 78.8, 62.2, 89.5, 57.2]
  Qwen-2.5-7B: [63.1, 96.5, 84.9, 67.1, 57.4, 73.8, 53.6]
  LLaVA-v1.6: [59.7, 94.4, 80.3, 68.1, 55.4, 66.3, 60.6]
  Phi-4: [59.2, 98.2, 78.6, 77.4, 61.3, 79.0, 45.7]
  Gemma-3: [57.5, 94.6, 73.2, 67.8, 57.7, 79.8, 58.3]
  CogVLM2-19B: [53.1, 96.3, 67.5, 74.4, 60.4, 68.0, 35.12]
  Phi-3.5: [56.0, 96.1, 72.3, 69.7, 57.3, 70.8, 50.5]
  Molmo 7V: [52.4, 94.8, 66.2, 65.8, 55.0, 58.8, 49.7]
  Aya-Vision-8B: [51.7, 94.9, 64.4, 68.1, 50.8, 77.8, 45.9]
  InternVL2.5: [50.9, 93.8, 63.8, 64.4, 51.1, 74.5, 56.4]
  Janus-Pro 7B: [50.2, 96.9, 63.3, 65.2, 57.6, 69.5, 52.8]
  GLM-4V-9B: [50.2, 94.4, 63.9, 63.0, 50.0, 67.8, 50.5]
  Llama 3.2-11B: [50.2, 94.9, 58.9, 63.0, 50.7, 71.3, 56.7]
  DeepSeek VL2-small: [48.8, 90.6, 54.8, 61.6, 49.1, 59.3, 55.7]
