"""Run the benchmarks on an idle machine, and print the table that docs/performance.md shows.

python benchmarks/run.py [NAME ...]
"""

import contextlib
import sys
import tempfile

import farm
import kernels

BENCHMARKS = {
    function.__name__: function for function in (kernels.pattern, farm.startup, farm.scaling)
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
    print("| measure | hpc_evo | baseline | ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in names:
            for line in BENCHMARKS[name]():
                print("|", " | ".join(line), "|", flush=True)
