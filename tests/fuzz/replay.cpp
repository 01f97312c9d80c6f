// Drives the fuzz targets without libFuzzer.
//
//   fuzz_replay                              each target on its findings, and on a few mutations of its seeds
//   fuzz_replay run TARGET FILE...           a target on those inputs
//   fuzz_replay seeds TARGET FOLDER          writes its seeds
//   fuzz_replay mutate TARGET COUNT SEED OUT  runs random mutations, each of which is first saved as OUT
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "sandbox.h"
#include "targets.h"

namespace tiercel::fuzz {
namespace {

namespace fs = std::filesystem;

class Mutator {
 public:
  Mutator(const Target& target, std::uint64_t seed)
      : seeds_(target.make_seeds()), by_words_(target.name == "sql"), random_(seed) {}

  std::string next() {
    std::string input = any_seed();
    for (std::size_t count = 1 + below(by_words_ ? 8 : 3); count != 0 && !input.empty(); --count) {
      by_words_ ? replace_words(input) : change_bytes(input);
    }
    return input;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % std::max<std::size_t>(limit, 1); }
  const std::string& any_seed() { return seeds_[below(seeds_.size())]; }

  void change_bytes(std::string& input) {
    constexpr std::string_view kTelling("\x00\x01\x7f\x80\xff\"\n,[{\\", 11);
    const std::size_t at = below(input.size());
    const std::string& other = any_seed();
    switch (below(12)) {
      case 0:
        input.erase(at, 1 + below(16));
        break;
      case 1:
        input.insert(at, other, below(other.size()), 1 + below(32));
        break;
      case 2:
        std::fill_n(&input[at], std::min<std::size_t>(4 + below(5), input.size() - at), '\xff');
        break;
      case 3:
      case 4:
      case 5:
        input[at] = kTelling[below(kTelling.size())];
        break;
      default:
        input[at] = static_cast<char>(input[at] ^ (1 << below(8)));
    }
  }

  std::string_view any_word(std::string_view text) {
    constexpr std::string_view kBreaks = " (),;\n";
    const std::size_t begin = text.find_last_of(kBreaks, below(text.size())) + 1;
    return text.substr(begin, text.find_first_of(kBreaks, begin) - begin);
  }

  void replace_words(std::string& input) {
    constexpr std::string_view kTelling[] = {"NULL", "0", "-1", "''", "[]", "9223372036854775807", "(SELECT 1)", "*"};
    const std::string_view word = any_word(input);
    const std::size_t kind = below(3);
    const std::string other(kind == 0 ? kTelling[below(std::size(kTelling))]
                                      : any_word(kind == 1 ? input : any_seed()));
    input.replace(static_cast<std::size_t>(word.data() - input.data()), word.size(), other);
  }

  Inputs seeds_;
  bool by_words_;
  std::mt19937_64 random_;
};

void run_file(const Target& target, const fs::path& path) {
  fmt::print(stderr, "{}\n", path.string());
  target.run(read_file(path));
}

void run_everything() {
  constexpr int kMutationCount = 20;
  for (const Target& target : all_targets()) {
    std::error_code has_no_folder;
    for (const fs::path& path : fs::directory_iterator(fs::path("tests/fuzz/findings") / target.name, has_no_folder)) {
      run_file(target, path);
    }
    Mutator mutator(target, 1);
    for (int i = 0; i < kMutationCount; ++i) target.run(mutator.next());
  }
}

void run_command(const Inputs& arguments) {
  const Target& target = find_target(arguments.at(1));
  if (arguments[0] == "run") {
    for (const std::string& path : std::span(arguments).subspan(2)) run_file(target, path);
  } else if (arguments[0] == "seeds") {
    fs::create_directories(arguments.at(2));
    int number = 0;
    for (const std::string& seed : target.make_seeds()) write_file(fmt::format("{}/{}", arguments[2], ++number), seed);
  } else {
    Mutator mutator(target, std::stoull(arguments.at(3)));
    for (std::size_t count = std::stoull(arguments[2]); count != 0; --count) {
      const std::string input = mutator.next();
      write_file(arguments.at(4), input);
      target.run(input);
    }
  }
}

}  // namespace
}  // namespace tiercel::fuzz

int main(int argument_count, char** arguments) try {
  using namespace tiercel::fuzz;
  argument_count == 1 ? run_everything() : run_command({arguments + 1, arguments + argument_count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
