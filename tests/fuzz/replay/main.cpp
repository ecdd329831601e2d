// Stands in for libFuzzer: gives a target each file of a folder once.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: " << argv[0] << " SEED_FOLDER\n";
    return 2;
  }
  std::size_t seeds = 0;
  for (const auto& seed : std::filesystem::directory_iterator(argv[1])) {
    std::cerr << seed.path().string() << '\n';
    std::vector<char> bytes(seed.file_size());
    std::ifstream(seed.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes));
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    ++seeds;
  }
  return seeds > 0 ? 0 : 1;
}
