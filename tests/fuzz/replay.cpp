// Stands in for libFuzzer: runs a target on each file of the folders given, and on seeded mutations of each.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <vector>

#include "tests/fuzz/fuzz.hpp"

namespace ctrugpu::test {
namespace {

constexpr int kMutationsPerFile = 200;
constexpr size_t kHeaderBytes = 128;  // half of the mutations fall this near the start
constexpr size_t kMaxEditBytes = 80;

std::vector<u8> mutated(std::vector<u8> data, std::mt19937_64& random) {
  if (data.empty()) return {static_cast<u8>(random())};
  const size_t at = random() % (random() % 2 == 0 ? data.size() : std::min(data.size(), kHeaderBytes));
  const auto start = data.begin() + static_cast<std::ptrdiff_t>(at);
  const auto end =
      start + static_cast<std::ptrdiff_t>(std::min(data.size() - at, 1 + random() % kMaxEditBytes));
  const std::vector<u8> piece(start, end);
  switch (random() % 5) {
    case 0:
      *start ^= static_cast<u8>(1U << random() % 8);
      break;
    case 1:
      *start = static_cast<u8>(random());
      break;
    case 2:
      data.erase(start, end);
      break;
    case 3:
      data.insert(start, piece.begin(), piece.end());
      break;
    default:
      data.resize(at);
  }
  return {data.begin(), data.end()};  // with no spare capacity to hide an overrun from a sanitizer
}

// Gives whether the target accepts the file itself.
bool replay(const std::filesystem::path& path) {
  std::vector<u8> data(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(data.data()), static_cast<std::streamsize>(data.size()));
  require(file.good(), "a corpus file cannot be read");
  const bool accepted = fuzz_accepts(data);
  std::mt19937_64 random(data.size());
  for (int i = 0; i < kMutationsPerFile; i++) fuzz_accepts(mutated(data, random));
  return accepted;
}

}  // namespace
}  // namespace ctrugpu::test

int main(int argc, char** argv) {
  int files = 0;
  int accepted = 0;
  for (int i = 1; i < argc; i++) {
    for (const auto& entry : std::filesystem::directory_iterator(argv[i])) {
      files++;
      accepted += ctrugpu::test::replay(entry.path()) ? 1 : 0;
    }
  }
  std::printf("%d files replayed, of which the target accepts %d\n", files, accepted);
  return accepted > 0 ? 0 : 1;  // a corpus that is all refused reaches little
}
