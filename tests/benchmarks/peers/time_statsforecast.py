# /// script
# requires-python = "==3.14.*"  # statsforecast needs pandas 2, which has no wheel for Python 3.15
# dependencies = ["statsforecast>=2.1,<3"]
# ///
"""Print the CPU seconds of an exhaustive ARMA search on the `.npy` file given as the argument."""

import sys
from time import process_time

import numpy as np
from statsforecast.arima import auto_arima_f


def select_order(changes, max_order):
    limits = {"max_p": max_order, "max_q": max_order, "max_order": max_order}
    return auto_arima_f(
        changes, d=0, seasonal=False, ic="aic", stepwise=False, approximation=False, **limits
    )


changes = np.load(sys.argv[1])
select_order(changes[:100], 1)
start = process_time()
select_order(changes, 10)
print(process_time() - start)
