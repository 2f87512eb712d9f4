// Python's names for the map methods and their options.
#pragma once

#include "arguments.hpp"

namespace popout::bindings {

template <class Options>
using MapFunction = void (*)(const ImageView&, MapView, const Options&);

template <>
struct Fields<SubjectOptions> {
  static constexpr const char* name = "subject";
  static constexpr MapFunction<SubjectOptions> function = subject;

  template <class Visit>
  static void for_each(SubjectOptions& options, Visit visit) {
    visit("model", options.model);
    visit("work_pixels", options.work_pixels);
    visit("threads", options.threads);
  }
};

template <class Options, class Visit>
void for_each_shared_field(Options& options, Visit visit) {
  visit("center_sigma", options.center_sigma);
  visit("normalize", options.normalize);
  visit("work_pixels", options.work_pixels);
  visit("threads", options.threads);
}

template <>
struct Fields<AttentionOptions> {
  static constexpr const char* name = "attention";
  static constexpr MapFunction<AttentionOptions> function = attention;

  template <class Visit>
  static void for_each(AttentionOptions& options, Visit visit) {
    visit("blur", options.blur);
    for_each_shared_field(options, visit);
  }
};

template <>
struct Fields<DensityOptions> {
  static constexpr const char* name = "density";
  static constexpr MapFunction<DensityOptions> function = density;

  template <class Visit>
  static void for_each(DensityOptions& options, Visit visit) {
    visit("patch_size", options.patch_size);
    visit("variance", options.variance);
    visit("scales", options.scales);
    visit("color_space", options.color_space);
    for_each_shared_field(options, visit);
  }
};

template <>
struct Fields<ContrastOptions> {
  static constexpr const char* name = "contrast";
  static constexpr MapFunction<ContrastOptions> function = contrast;

  template <class Visit>
  static void for_each(ContrastOptions& options, Visit visit) {
    visit("patch_sizes", options.patch_sizes);
    visit("variance", options.variance);
    visit("clusters", options.clusters);
    visit("sigma", options.sigma);
    for_each_shared_field(options, visit);
  }
};

// The options of the method of that name, from its keyword arguments.
MethodOptions read_method(const std::string& method, const py::dict& given);

}  // namespace popout::bindings
