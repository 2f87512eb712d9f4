// Sidibé and Mériaudeau: a patch is salient where the density of the image's patches is low.
#include "image/color.hpp"
#include "maps/postprocess.hpp"
#include "maps/scales.hpp"
#include "patches/mahalanobis.hpp"
#include "patches/patch_image.hpp"

namespace popout {

void detail::validate_options(const DensityOptions& options) {
  check_patch_size(options.patch_size);
  check_unit_interval("variance", options.variance);
  check_range("the number of scales", options.scales.size(), 1, max_scale_map_count);
  for (const double scale : options.scales) check_unit_interval("one of the scales", scale);
  check_center_sigma(options.center_sigma);
  check_work_pixels(options.work_pixels);
}

detail::Plane detail::compute_working_map(WorkingImage image, const DensityOptions& options,
                                          int thread_count) {
  std::optional<Plane> scores;
  if (!is_blank(image.rgb)) {
    if (options.color_space == ColorSpace::lab) convert_to_lab(image.rgb, thread_count);
    constexpr double ridge = 1e-6;  // regularizes components with zero variance
    const PatchModel model{options.patch_size, options.variance, ridge};
    scores = average_over_scales(
        image.rgb, options.scales, model.patch_size, thread_count,
        [&](const Planes& colors) { return compute_patch_distances(colors, model, thread_count); });
  }
  return postprocess_scores(std::move(scores), image.size(), options.center_sigma,
                            options.normalize, thread_count);
}

void density(const ImageView& image, MapView out, const DensityOptions& options) {
  detail::run_method(image, out, options);
}

Map density(const ImageView& image, const DensityOptions& options) {
  return detail::allocate_and_fill_map<DensityOptions>(density, image, options);
}

}  // namespace popout
