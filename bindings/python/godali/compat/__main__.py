"""Runs a script or a module in which `import nvidia.dali` gives godali."""

import argparse
import runpy
import sys
from pathlib import Path

from godali.compat import install


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m godali.compat", description=__doc__)
    parser.add_argument("-m", action="store_true", help="the program is a module's name")
    parser.add_argument("program", nargs=argparse.PARSER, help="the script, and its arguments")
    options = parser.parse_args()
    sys.argv, program = options.program, options.program[0]
    if not options.m and not Path(program).exists():
        parser.error(f"there is no file {program}")
    install()
    if options.m:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(program).resolve().parent)
        runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
