// Prints each feature's speed-up on 2, 4, 8, ... threads, up to the core count.
//
//   scaling [-k SUBSTRING] IMAGE.ppm...
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <vector>

#include "features.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Image = popout::Raster<popout::Rgb>;

Image read_ppm(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string magic;
  int width = 0, height = 0, max_value = 0;
  file >> magic >> width >> height >> max_value;
  if (magic == "P6" && max_value == 255 && width > 0 && height > 0) {
    Image image({height, width});
    if (file.ignore().read(reinterpret_cast<char*>(image.data()), 3 * image.count())) return image;
  }
  throw std::runtime_error(path + " must be an 8-bit binary PPM file without comments");
}

// Returns the median seconds of each of `variants`, which take turns. OpenMP resizes its team when
// the thread count changes, so each turn starts with a call that is not timed.
std::vector<double> measure_medians(const std::vector<Feature>& variants, const Image& image) {
  constexpr int round_count = 3;
  constexpr std::chrono::milliseconds turn_duration{30};
  const popout::ImageView view(image.data(), image.size());
  std::vector<std::vector<double>> times(variants.size());
  for (int round = 0; round < round_count; ++round) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      variants[i](view);
      for (const auto end = Clock::now() + turn_duration; Clock::now() < end;) {
        const auto start = Clock::now();
        variants[i](view);
        times[i].push_back(std::chrono::duration<double>(Clock::now() - start).count());
      }
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& series : times) {
    std::sort(series.begin(), series.end());
    medians.push_back(series[series.size() / 2]);
  }
  return medians;
}

void print_table(const Image& image, const std::string& filter) {
  std::vector<std::map<std::string, Feature>> features{make_features(1)};
  std::string header = " | 1 thread, ms |", rule = "|---|---|";
  for (int count = 2; count <= popout::default_threads(); count *= 2) {
    features.push_back(make_features(count));
    header += " " + std::to_string(count) + " threads |";
    rule += "---|";
  }
  std::printf("\n| %d×%d, %s%s\n%s\n", image.width(), image.height(),
              popout::instruction_set().c_str(), header.c_str(), rule.c_str());
  for (const auto& [name, unused] : features[0]) {
    if (name.find(filter) == std::string::npos) continue;
    std::vector<Feature> variants;
    for (const auto& by_name : features) variants.push_back(by_name.at(name));
    const std::vector<double> seconds = measure_medians(variants, image);
    std::printf("| %s | %.2f |", name.c_str(), 1e3 * seconds[0]);
    for (std::size_t i = 1; i < seconds.size(); ++i)
      std::printf(" %.2f× |", seconds[0] / seconds[i]);
    std::puts("");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bool has_filter = argc > 2 && std::string(argv[1]) == "-k";
  const int first_path = has_filter ? 3 : 1;
  if (first_path >= argc) throw std::runtime_error("usage: scaling [-k SUBSTRING] IMAGE.ppm...");
  for (int i = first_path; i < argc; ++i) print_table(read_ppm(argv[i]), has_filter ? argv[2] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
