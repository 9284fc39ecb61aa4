# /// script
# requires-python = "==3.14.*"  # lightkurve needs pandas 2, which has no wheel for Python 3.15
# dependencies = ["lightkurve>=2.6,<3"]
# ///
"""Print the minimum CPU seconds that lightkurve takes to read the file given as the argument."""

import sys
import timeit
from time import process_time

import lightkurve

print(
    min(timeit.repeat(lambda: lightkurve.read(sys.argv[1]), timer=process_time, repeat=8, number=1))
)
