#include "program.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "lamina/detail/text.hpp"
#include "lamina/io.hpp"
#include "lamina/output_file.hpp"
#include "lamina/scene.hpp"
#include "lamina/version.hpp"

namespace lamina::cli {
namespace {

using detail::quoted_text;

const char* program_name = "lamina";
thread_local CapturedNotes* captured = nullptr;

int fail(int code, std::string_view message) {
  note(fmt::format("error: {}{}", message, code == 2 ? fmt::format(" (see {} --help)", program_name) : ""));
  return code;
}

// CLI11 would list every argument as unexpected, last first.
std::string no_such_command(const CLI::App& app, std::string_view word) {
  std::string known;
  for (const CLI::App* command : app.get_subcommands({})) known += (known.empty() ? "" : ", ") + command->get_name();
  return fmt::format("there is no command {}; use one of {}", quoted_text(word), known);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

std::vector<std::string> decoder_command() { return {"/proc/self/exe", "--serve-decoder"}; }

int run_program(const char* name, int argc, char** argv, const std::function<void(CLI::App&)>& describe) {
  if (argc == 2 && argv[1] == decoder_command().back()) return serve_decoder();
  program_name = name;
  CLI::App app("", name);
  try {
    app.set_version_flag("--version", fmt::format("{} {}", name, version()));
    app.require_subcommand(0, 1);
    describe(app);
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
      return 2;
    }
    if (std::fflush(stdout) != 0)
      return fail(1, fmt::format("cannot write to standard output: {}", std::strerror(errno)));
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const bool unknown_command = app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-';
    return fail(2, unknown_command ? no_such_command(app, argv[1]) : error.what());
  } catch (const UsageError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory; close other programs, or ask for less");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}

std::string read_text(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  // One byte past the limit is enough for it to be refused.
  std::string content(max_scene_bytes + 1, '\0');
  if (file) content.resize(std::fread(content.data(), 1, content.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0)
    throw FileError(detail::text("cannot read ", path, ": ", std::strerror(errno)));
  return content;
}

void write_text(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(std::as_bytes(std::span(content)));
  file.commit();
}

CapturedNotes::CapturedNotes() : outer_(std::exchange(captured, this)) {}
CapturedNotes::~CapturedNotes() { captured = outer_; }
bool CapturedNotes::is_active() { return captured != nullptr; }

void note(std::string_view message) {
  if (captured != nullptr) {
    captured->lines.emplace_back(message);
    return;
  }
  // Messages quote arguments and paths, which must not move the cursor.
  std::string line = fmt::format("{}: {}", program_name, message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  std::fputs((line + "\n").c_str(), stderr);
}

void warn(std::string_view message) { note(fmt::format("{}{}", captured != nullptr ? "" : "warning: ", message)); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find(separator, begin);
    parts.push_back(trimmed(text.substr(begin, end - begin)));
  }
  return parts;
}

double parse_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(number)) {
    throw InvalidArgument(fmt::format("{} is not a number, such as -1.5", quoted_text(text)));
  }
  return number;
}

int parse_integer(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InvalidArgument(fmt::format("{} is not a whole number, such as 12", quoted_text(text)));
  }
  return number;
}

std::vector<double> parse_numbers(std::string_view text, std::string_view form) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != split(form, ',').size()) {
    throw InvalidArgument(fmt::format("{} is not of the form {}", quoted_text(text), form));
  }
  std::vector<double> numbers(parts.size());
  std::transform(parts.begin(), parts.end(), numbers.begin(), parse_number);
  return numbers;
}

std::size_t parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  std::string unit(trimmed(text.substr(digits)));
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  int power = 1;
  for (const std::string letter : {"K", "M", "G", "T"}) {
    if (digits > 0 && (unit == letter || unit == letter + "B" || unit == letter + "IB")) {
      const double bytes = std::ldexp(parse_number(text.substr(0, digits)), 10 * power);
      if (bytes >= 1 && bytes < 0x1p60) return static_cast<std::size_t>(bytes);
    }
    ++power;
  }
  throw InvalidArgument(fmt::format("{} is not an amount of memory, such as 256M or 6G", quoted_text(text)));
}

Size parse_size(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, text.find('X') == std::string_view::npos ? 'x' : 'X');
  const auto read = [](std::string_view digits, int& number) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return error == std::errc() && end == digits.data() + digits.size() && number > 0;
  };
  Size size;
  if (parts.size() != 2 || !read(parts[0], size.width) || !read(parts[1], size.height)) {
    throw InvalidArgument(fmt::format("{} is not a size, such as 1920x1080", quoted_text(text)));
  }
  return size;
}

}  // namespace lamina::cli
