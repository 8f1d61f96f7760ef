#include "lamina/movie.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>
#include <vector>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

using detail::text;

constexpr int movie_descriptor = 3;

std::vector<std::string> ffmpeg_arguments(Size size, const MovieOptions& options) {
  const std::string input =
      text("-loglevel error -y -f rawvideo -pixel_format rgb24 -video_size ", std::to_string(size.width), "x",
           std::to_string(size.height), " -framerate ", options.frames_per_second, " -i pipe:0 -fflags +bitexact ");
  const char* const output =
      options.format == MovieFormat::gif
          ? "-filter_complex split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:bayer_scale=5 -f gif"
          // Players want 4:2:0, which wants even sides, and guess the colour matrix from the size unless told.
          : "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709 "
            "-color_primaries bt709 -color_trc iec61966-2-1 -crf 18 -movflags +faststart -f mp4";
  // Unlike a pipe, this can seek, which an MP4's index needs.
  const std::string words = text(input, output, " /dev/fd/", movie_descriptor);
  std::vector<std::string> arguments{options.ffmpeg, ""};
  for (const char c : words) {
    if (c == ' ') {
      arguments.emplace_back();
    } else {
      arguments.back() += c;
    }
  }
  return arguments;
}

}  // namespace

class MovieWriter::Encoder {
 public:
  Encoder(std::filesystem::path path, Size size, const MovieOptions& options) : path_(std::move(path)), size_(size) {
    // A socket and not a pipe, as only `send` can be told to raise no signal.
    int ends[2] = {-1, -1};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    Descriptor far_end;
    const bool near_is_open = frames_.adopt(ends[0]);
    if (!far_end.adopt(ends[1]) || !near_is_open || !movie_.adopt(::memfd_create("movie", MFD_CLOEXEC)) ||
        !log_.adopt(::memfd_create("log", MFD_CLOEXEC))) {
      fail(std::generic_category().message(errno));
    }
    start(ffmpeg_arguments(size, options), far_end);
  }

  ~Encoder() {
    if (child_ == 0) return;
    ::kill(child_, SIGKILL);
    wait();
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  void add(std::span<const std::uint8_t> rgba) {
    require_running();
    detail::check_pixel_count(size_, rgba.size(), 4);
    rgb_.resize(rgba.size() / 4 * 3);
    detail::flatten(rgba, rgb_.data());
    for (std::span<const std::uint8_t> rest = rgb_; !rest.empty();) {
      const ssize_t sent = ::send(frames_.number(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent >= 0) {
        rest = rest.subspan(sent);
      } else if (errno != EINTR) {
        blame_ffmpeg(wait());
      }
    }
  }

  void finish() {
    require_running();
    if (rgb_.empty()) throw InvalidArgument("a movie needs at least one frame");
    const int status = wait();
    if (status != 0 || ::lseek(movie_.number(), 0, SEEK_END) <= 0) blame_ffmpeg(status);
    OutputFile file(path_);
    std::vector<std::byte> block(1 << 20);
    for (off_t offset = 0;;) {
      const ssize_t count = ::pread(movie_.number(), block.data(), block.size(), offset);
      if (count < 0) fail(std::generic_category().message(errno));
      if (count == 0) break;
      file.write(std::span(block).first(count));
      offset += count;
    }
    file.commit();
  }

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    ~Descriptor() { close(); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    // Moves it above the numbers that the child gets, so that handing one over cannot overwrite another.
    bool adopt(int number) {
      if (number < 0) return false;
      number_ = ::fcntl(number, F_DUPFD_CLOEXEC, movie_descriptor + 1);
      ::close(number);
      return number_ >= 0;
    }
    void close() {
      if (number_ >= 0) ::close(std::exchange(number_, -1));
    }
    [[nodiscard]] int number() const { return number_; }

   private:
    int number_ = -1;
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw FileError(text("cannot write ", path_.string(), ": ", cause));
  }

  void require_running() const {
    if (child_ == 0) fail("the movie has already ended");
  }

  void start(std::vector<std::string> arguments, const Descriptor& frames) {
    std::vector<char*> pointers(arguments.size() + 1);
    std::transform(arguments.begin(), arguments.end(), pointers.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, frames.number(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_.number(), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, movie_.number(), movie_descriptor);
    const int error = posix_spawnp(&child_, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == 0) return;
    fail(text(arguments[0], error == ENOENT ? " was not found" : ": " + std::generic_category().message(error),
              "; install ffmpeg, or write the frames as PNG files"));
  }

  // Ends the input, and returns the status as `waitpid` gives it.
  int wait() {
    frames_.close();
    int status = 0;
    while (::waitpid(child_, &status, 0) < 0 && errno == EINTR) {
    }
    child_ = 0;
    return status;
  }

  [[noreturn]] void blame_ffmpeg(int status) const {
    std::string said(200, '\0');
    said.resize(std::max<ssize_t>(0, ::pread(log_.number(), said.data(), said.size(), 0)));
    said.erase(std::find_if(said.begin(), said.end(), [](unsigned char c) { return c < ' '; }), said.end());
    fail(text(WIFSIGNALED(status) ? text("ffmpeg was ended by signal ", WTERMSIG(status))
                                  : text("ffmpeg ended with exit code ", WEXITSTATUS(status)),
              " before the movie was complete", said.empty() ? "" : ": ", said));
  }

  std::filesystem::path path_;
  Size size_;
  Descriptor frames_;
  Descriptor movie_;
  Descriptor log_;
  pid_t child_ = 0;
  std::vector<std::uint8_t> rgb_;
};

MovieWriter::MovieWriter(const std::filesystem::path& path, Size size, const MovieOptions& options) {
  if (size.width < 1 || size.height < 1) {
    throw InvalidArgument(text("a movie needs at least one pixel, not ", size.width, " x ", size.height));
  }
  // Browsers slow a faster GIF down to 10 frames a second.
  const double fastest = options.format == MovieFormat::gif ? 50 : 240;
  if (!(options.frames_per_second >= 0.1 && options.frames_per_second <= fastest)) {
    throw InvalidArgument(
        text("this movie can have from 0.1 to ", fastest, " frames a second, not ", options.frames_per_second));
  }
  check_writable(path);
  encoder_ = std::make_unique<Encoder>(path, size, options);
}

MovieWriter::~MovieWriter() = default;

void MovieWriter::add(std::span<const std::uint8_t> rgba) { encoder_->add(rgba); }

void MovieWriter::finish() { encoder_->finish(); }

}  // namespace lamina
