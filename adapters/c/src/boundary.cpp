#include "boundary.hpp"

#include "lamina/version.hpp"

namespace lamina::c {
namespace {

// Of a fixed size, so that keeping a message cannot fail, and a thread's end runs no code of a library that is
// unloaded.
thread_local std::array<char, 2048> last_message{};

lamina_status failed(lamina_status status, std::string_view message) {
  std::size_t size = std::min(message.size(), last_message.size() - 1);
  const auto continues_letter = [&] { return (static_cast<unsigned char>(message[size]) & 0xC0U) == 0x80U; };
  while (size > 0 && size < message.size() && continues_letter()) --size;
  last_message[message.copy(last_message.data(), size)] = '\0';
  return status;
}

}  // namespace

lamina_status report_failure() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return failed(LAMINA_INVALID_ARGUMENT, error.what());
  } catch (const Unsupported& error) {
    return failed(LAMINA_UNSUPPORTED, error.what());
  } catch (const FileError& error) {
    return failed(LAMINA_FILE_ERROR, error.what());
  } catch (const Cancelled& error) {
    return failed(LAMINA_CANCELLED, error.what());
  } catch (const DeviceUnavailable& error) {
    return failed(LAMINA_DEVICE_UNAVAILABLE, error.what());
  } catch (const OutOfDeviceMemory& error) {
    return failed(LAMINA_OUT_OF_DEVICE_MEMORY, error.what());
  } catch (const DeviceLost& error) {
    return failed(LAMINA_DEVICE_LOST, error.what());
  } catch (const DeviceError& error) {
    return failed(LAMINA_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return failed(LAMINA_OUT_OF_HOST_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return failed(LAMINA_INTERNAL_ERROR, error.what());
  } catch (...) {
    return failed(LAMINA_INTERNAL_ERROR, "an exception of an unknown type");
  }
}

void check_struct_size(std::size_t struct_size, std::size_t least) {
  constexpr std::size_t most = 4096;
  if (struct_size < least || struct_size > most) {
    throw InvalidArgument(detail::text("a struct has a struct_size of ", struct_size, " where ", least,
                                       " is expected; set it to the struct's sizeof"));
  }
}

std::string as_lines(const std::vector<std::string>& sentences) {
  std::string lines;
  for (const std::string& sentence : sentences) lines.append(lines.empty() ? "" : "\n").append(sentence);
  return lines;
}

std::unique_ptr<char[]> new_text(std::string_view text) {
  auto copy = std::make_unique<char[]>(text.size() + 1);
  text.copy(copy.get(), text.size());
  return copy;
}

}  // namespace lamina::c

const char* lamina_last_error() { return lamina::c::last_message.data(); }

// It is a literal, and so ends in a NUL.
const char* lamina_version() { return lamina::version().data(); }

void lamina_text_release(char* text) { const std::unique_ptr<char[]> owned(text); }
