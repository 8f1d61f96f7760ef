"""Runs the Python script on standard input with the tests' fake GPU, and with a stand-in for PyTorch."""

import sys
import types
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from conftest import lamina, open_device  # noqa: E402


class Tensor:
    """As much of PyTorch's CUDA tensor as the docs use. It computes with NumPy, and keeps a copy on the fake GPU."""

    device = "cuda:0"

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, f"torch.{array.dtype}"
        self.on_gpu = lamina.to_device(array, array.dtype)
        self.__cuda_array_interface__ = self.on_gpu.__cuda_array_interface__

    def __gt__(self, value):
        return Tensor(self.array > value)

    def __and__(self, other):
        return Tensor(self.array & other.array)

    def to(self, dtype):
        return Tensor(self.array.astype(dtype))


gpu = open_device("double")
lamina.Device.__init__ = lambda self, index=None: vars(self).update(vars(gpu))
sys.modules["torch"] = types.SimpleNamespace(from_dlpack=lambda tensor: Tensor(lamina.to_host(tensor)), uint8=np.uint8)
exec(sys.stdin.read(), {})
