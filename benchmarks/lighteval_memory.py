"""Peak memory of `humanscope lighteval` on few items and on many. The model is a server, and so takes none of it.

python benchmarks/lighteval_memory.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from made_up import peak_gb, served, write_made_up_corpus


def main():
    with TemporaryDirectory() as scratch, served() as model:
        for count in (100, 30_000):
            corpus = write_made_up_corpus(Path(scratch, f"corpus-{count}"), count)
            command = ["humanscope", "lighteval", "--model", model, "--dataset", corpus, "--out", Path(scratch, "out")]
            print(f"{count:,} items: {peak_gb(command):.2f} GB", flush=True)


if __name__ == "__main__":
    main()
