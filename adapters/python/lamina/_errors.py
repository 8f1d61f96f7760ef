"""What Lamina raises. Each message is one line with the cause and the remedy."""


class Error(Exception):
    """The base of Lamina's errors. A host that is out of memory raises the usual `MemoryError`."""


class InvalidArgument(Error, ValueError):
    """The call was wrong. Nothing was changed."""


class Unsupported(Error):
    """The input is valid, but past a limit or of a kind that Lamina cannot handle correctly."""


class FileError(Error, OSError):
    """A file or folder is missing, damaged or unreadable."""


class Cancelled(Error):
    """A SIGINT ended the call."""


class DeviceError(Error):
    """A call to the GPU failed. Unless it is a `DeviceLost`, the next call may work."""


class DeviceUnavailable(DeviceError):
    """There is no GPU to use: no driver, no device, a build without CUDA, or a forked child."""


class OutOfDeviceMemory(DeviceError, MemoryError):
    """The GPU or its budget is full, even after a garbage collection."""


class DeviceLost(DeviceError):
    """A fatal GPU error. CUDA cannot recover from it until the process ends."""


class ScanWarning(UserWarning):
    """Something to know before trusting a picture, such as a missing slice."""
