// The benchmarked features by name, through the public C++ API. features.py has the same names.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <popout/popout.hpp>
#include <string>

using Feature = std::function<void(const popout::ImageView&)>;

inline std::map<std::string, Feature> make_features(int thread_count) {
  using namespace popout;
  const auto set_threads = [=](auto options) {
    options.threads = thread_count;
    return options;
  };
  std::map<std::string, Feature> features;
  for (const Model model : {Model::fast, Model::accurate}) {
    const std::string suffix = model == Model::fast ? "_fast" : "_accurate";
    const auto configure = [=](auto options) {
      options.model = model;
      return set_threads(options);
    };
    features["subject" + suffix] = [=](auto& image) {
      subject(image, configure(SubjectOptions{}));
    };
    features["mask" + suffix] = [=](auto& image) { mask(image, configure(MaskOptions{})); };
    features["cutout" + suffix] = [=](auto& image) { cutout(image, configure(CutoutOptions{})); };
  }
  features["background_blur"] = [=](auto& image) {
    CutoutOptions options;
    options.model = Model::fast;
    options.background_blur = 0.01;
    cutout(image, set_threads(options));
  };
  features["attention"] = [=](auto& image) { attention(image, set_threads(AttentionOptions{})); };
  features["density"] = [=](auto& image) { density(image, set_threads(DensityOptions{})); };
  features["contrast"] = [=](auto& image) { contrast(image, set_threads(ContrastOptions{})); };
  features["crop_box"] = [=](auto& image) {
    crop_box(image, 9 / 16.0, set_threads(CropOptions{}));
  };
  features["regions"] = [=](auto& image) { regions(image, set_threads(RegionsOptions{})); };
  features["detect_heads"] = [=](auto& image) { detect_heads(image, set_threads(HeadOptions{})); };
  const auto make_stream = [=] { return std::make_shared<Stream>(set_threads(SubjectOptions{})); };
  features["stream_update"] = [stream = make_stream()](auto& image) { stream->update(image); };
  features["stream_cutout"] = [stream = make_stream()](auto& image) { stream->cutout(image); };
  return features;
}
