"""Check that the torch device of a site is available."""

import ctypes
from functools import cache

from leadline.errors import InputError


def require_gpu_driver() -> None:
    """Raise `InputError` unless the NVIDIA driver has a GPU. This needs no torch."""
    try:
        is_visible = ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        is_visible = False
    if not is_visible:
        raise InputError(
            "device is cuda, but no GPU is visible on this machine. Check nvidia-smi and "
            "CUDA_VISIBLE_DEVICES, submit with --profile profiles/slurm, or set device: cpu."
        )


@cache
def require_device(device: str) -> None:
    """Raise `InputError` unless torch can compute on `device`, which is `cpu` or `cuda`."""
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        cause = "no GPU is visible" if torch.version.cuda else "this build of torch has no CUDA"
        raise InputError(
            f"device is cuda, but {cause} (torch {torch.__version__}). Run on a GPU node with a "
            "CUDA build of torch (--sdm conda installs one), or set device: cpu."
        )
