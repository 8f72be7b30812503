"""Our local back end against a plain `generate()` loop in float32, on the prompts that a run sends.

    python benchmarks/shared_image.py [shared] [single] [splitting]

Loading the model is left out on both sides. The loop costs the same for each request, so it answers a sample.
"""

import sys

from local_workloads import one_by_one, ours, plain_loop, shared, single

from humanscope.models.cpu_kernels import has_bfloat16


def against_the_loop(title, batches, every, splitting=False):
    loop = plain_loop(one_by_one(batches, every), splitting)
    print(f"{title}\n  loop: {loop}", flush=True)
    for dtype in ["float32", *["bfloat16"] * has_bfloat16()]:
        print(f"  ours in {dtype}: {ours(batches, dtype, splitting).against(loop)}", flush=True)


MEASURES = {
    # Every third request gives the loop each of the 20 questions once.
    "shared": lambda: against_the_loop("20 questions a photo", shared(), 3),
    "single": lambda: against_the_loop("One question a photo", single(), 4),
    "splitting": lambda: against_the_loop("20 questions, with image splitting", shared(1), 10, splitting=True),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or MEASURES:
        MEASURES[name]()
