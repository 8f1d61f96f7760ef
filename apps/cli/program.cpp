#include "program.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstring>
#include <memory>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/io.hpp"
#include "lamina/output_file.hpp"
#include "lamina/scene.hpp"
#include "lamina/version.hpp"
#include "terminal/messages.hpp"
#include "terminal/signals.hpp"

namespace lamina::cli {
namespace {

using detail::quoted_text;

int fail(std::string_view message) {
  note(fmt::format("error: {}", message));
  return 1;
}

int report_usage_error(const CLI::App& app, std::string_view message) {
  const std::string command = app.get_subcommands().empty() ? "" : " " + app.get_subcommands().front()->get_name();
  note(fmt::format("error: {} (see {}{} --help)", message, program_name, command));
  return 2;
}

// CLI11 would list every argument as unexpected, last first.
std::string no_such_command(const CLI::App& app, std::string_view word) {
  std::string known;
  for (const CLI::App* command : app.get_subcommands({})) known += (known.empty() ? "" : ", ") + command->get_name();
  return fmt::format("there is no command {}; use one of {}", quoted_text(word), known);
}

}  // namespace

std::vector<std::string> decoder_command() { return {"/proc/self/exe", "--serve-decoder"}; }

int run_program(const char* name, int argc, char** argv, const std::function<void(CLI::App&)>& add_commands) {
  if (argc == 2 && argv[1] == decoder_command().back()) return serve_decoder();
  program_name = name;
  install_signal_handlers();
  CLI::App app("", name);
  try {
    app.set_version_flag("--version", fmt::format("{} {}", name, version()));
    app.require_subcommand(0, 1);
    add_commands(app);
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
      return 2;
    }
    if (std::fflush(stdout) != 0) return fail(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const bool unknown_command = app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-';
    return report_usage_error(app, unknown_command ? no_such_command(app, argv[1]) : error.what());
  } catch (const UsageError& error) {
    return report_usage_error(app, error.what());
  } catch (const std::bad_alloc&) {
    return fail("out of memory; close other programs, or ask for less");
  } catch (const std::exception& error) {
    return fail(std::ferror(stdout) != 0 ? fmt::format("standard output: {}", error.what()) : error.what());
  }
}

std::string read_text(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  // One byte past the limit is enough for the parser to refuse the text.
  std::string content(max_scene_bytes + 1, '\0');
  if (file) content.resize(std::fread(content.data(), 1, content.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0)
    throw FileError(detail::text("cannot read ", path, ": ", std::strerror(errno)));
  return content;
}

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return detail::lower_case(path.extension().native()) == extension;
}

bool is_stream(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_other(status(path, ignored)) || path == "/dev/stdout";
}

void check_output_name(std::string_view flag, const std::filesystem::path& path, std::string_view format,
                       std::string_view extension) {
  check_writable(path);
  if (!is_stream(path) && !has_extension(path, extension))
    throw UsageError(fmt::format("{}: this is written as {}; end the name in {}", flag, format, extension));
}

void write_text(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(std::as_bytes(std::span(content)));
  file.commit();
}

}  // namespace lamina::cli
