#pragma once

#include <stdexcept>

namespace lamina {

/// The base of all that Lamina throws, apart from `std::bad_alloc` when the host is out of memory.
/// `what()` is one line for a person: what failed, with which numbers, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call was wrong: a null slice, an index out of range, a scene with an unknown key. Nothing was changed.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The input is valid, but past a stated limit or of a kind that Lamina cannot handle correctly.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// A file or folder is missing, damaged, unreadable or unwritable.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The caller asked for the work to stop. Nothing was harmed, and the call may be made again.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// A call to the GPU failed. Unless it is a `DeviceLost`, the next call may work.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// There is no GPU to use: no driver, no device, or a build without CUDA.
class DeviceUnavailable : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The GPU's memory, or the host memory that can be pinned for it, is full.
class OutOfDeviceMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A fatal GPU error. CUDA cannot recover from it until the process ends.
class DeviceLost : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace lamina
