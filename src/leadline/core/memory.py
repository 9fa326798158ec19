"""Return freed memory to the operating system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """Call after freeing hundreds of megabytes, which glibc's allocator would otherwise keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
