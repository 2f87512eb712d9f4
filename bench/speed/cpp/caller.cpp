// A C interface to features.hpp, so that test_features.py can interleave C++ calls with a peer's.
#include "features.hpp"

extern "C" {

Feature* create_feature(const char* name, int thread_count) {
  return new Feature(make_features(thread_count).at(name));
}

void call_feature(const Feature* feature, const void* rgb, int height, int width) {
  (*feature)(popout::ImageView(rgb, {height, width}));
}

void destroy_feature(Feature* feature) { delete feature; }
}
