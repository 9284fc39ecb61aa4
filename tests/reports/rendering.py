"""Locating the palette's colours in rendered figures."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from dtvet.panels.palette import LIGHT


def render_figure(figure):
    """Return the (row, column, RGB) image, with values from 0 to 1 and row 0 at the top."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3] / 255


def find_pixel_rows_and_columns(image, role, alpha=1.0):
    """Return the rows and columns that have the role's colour at this opacity over white."""
    colour = 1 - alpha * (1 - np.array(to_rgb(LIGHT.roles[role])))
    return np.nonzero(np.abs(image[..., :3] - colour).max(axis=2) < 0.008)
