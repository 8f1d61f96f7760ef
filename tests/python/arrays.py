"""An array of noise, an oblique affine for it, and the orders that it can have in memory."""

import numpy as np

# Oblique and mirrored, with voxels of 1 x 2 x 3 mm.
AFFINE = np.array([[-0.6, 1.6, 0, 10], [0.8, 1.2, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]])
# The same [x, y, z] array, with its voxels in other orders in memory.
ORDERS = {"c": np.ascontiguousarray, "fortran": np.asfortranarray,
          "flipped": lambda array: np.asfortranarray(array[::-1])[::-1],
          "coronal": lambda array: np.ascontiguousarray(array.transpose(1, 2, 0)).transpose(2, 0, 1)}


def noise(shape=(9, 8, 7)):
    return np.random.default_rng(1).integers(-1000, 1000, shape).astype(np.int16)
