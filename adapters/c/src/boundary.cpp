#include "boundary.hpp"

#include "lamina/version.hpp"

namespace lamina::c {
namespace {

// A fixed array, so that storing a message cannot fail, and no destructor runs at thread exit after a dlclose.
thread_local std::array<char, 2048> last_message{};

lamina_status set_last_error(lamina_status status, std::string_view message) {
  std::size_t size = std::min(message.size(), last_message.size() - 1);
  const auto is_continuation_byte = [&] { return (static_cast<unsigned char>(message[size]) & 0xC0U) == 0x80U; };
  while (size > 0 && size < message.size() && is_continuation_byte()) --size;
  last_message[message.copy(last_message.data(), size)] = '\0';
  return status;
}

}  // namespace

lamina_status translate_exception() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return set_last_error(LAMINA_INVALID_ARGUMENT, error.what());
  } catch (const Unsupported& error) {
    return set_last_error(LAMINA_UNSUPPORTED, error.what());
  } catch (const FileError& error) {
    return set_last_error(LAMINA_FILE_ERROR, error.what());
  } catch (const Cancelled& error) {
    return set_last_error(LAMINA_CANCELLED, error.what());
  } catch (const DeviceUnavailable& error) {
    return set_last_error(LAMINA_DEVICE_UNAVAILABLE, error.what());
  } catch (const OutOfDeviceMemory& error) {
    return set_last_error(LAMINA_OUT_OF_DEVICE_MEMORY, error.what());
  } catch (const DeviceLost& error) {
    return set_last_error(LAMINA_DEVICE_LOST, error.what());
  } catch (const DeviceError& error) {
    return set_last_error(LAMINA_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return set_last_error(LAMINA_OUT_OF_HOST_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return set_last_error(LAMINA_INTERNAL_ERROR, error.what());
  } catch (...) {
    return set_last_error(LAMINA_INTERNAL_ERROR, "an exception of an unknown type");
  }
}

void check_struct_size(const std::type_info& type, std::size_t struct_size, std::size_t min_size) {
  constexpr std::size_t max_size = 4096;
  if (struct_size >= min_size && struct_size <= max_size) return;
  // The mangled name of a global struct is its length and then its name.
  const std::string_view mangled = type.name();
  throw InvalidArgument(detail::text("a ", mangled.substr(mangled.find("lamina_")), " has a struct_size of ",
                                     struct_size, "; set it to the struct's sizeof"));
}

std::string join_lines(const std::vector<std::string>& sentences) {
  std::string lines;
  for (const std::string& sentence : sentences) lines.append(lines.empty() ? "" : "\n").append(sentence);
  return lines;
}

std::unique_ptr<char[]> new_text(std::string_view text) {
  auto copy = std::make_unique<char[]>(text.size() + 1);
  text.copy(copy.get(), text.size());
  return copy;
}

void set_warnings(char** warnings, const std::vector<std::string>& sentences) {
  if (warnings != nullptr) *warnings = new_text(join_lines(sentences)).release();
}

}  // namespace lamina::c

const char* lamina_last_error() { return lamina::c::last_message.data(); }

// `version()` views a string literal, which ends in a NUL.
const char* lamina_version() { return lamina::version().data(); }

void lamina_text_release(char* text) { const std::unique_ptr<char[]> owned(text); }
