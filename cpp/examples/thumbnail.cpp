// Writes an image's saliency map and its best square crop: thumbnail PHOTO MAP.png CROP.png
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image.h>
#include <stb_image_write.h>

#include <iostream>
#include <memory>
#include <popout/popout.hpp>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: thumbnail PHOTO MAP.png CROP.png\n";
    return 2;
  }
  int width = 0, height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load(argv[1], &width, &height, nullptr, STBI_rgb), stbi_image_free);
  if (!pixels) {
    std::cerr << argv[1] << ": " << stbi_failure_reason() << '\n';
    return 1;
  }

  const popout::ImageView image(pixels.get(), {height, width}, popout::Layout::rgb);
  const popout::Map map = popout::subject(image);
  const popout::Box box = popout::crop_box(image, /*aspect=*/1.0);
  std::cout << box.left << ' ' << box.top << ' ' << box.right << ' ' << box.bottom << '\n';

  std::vector<stbi_uc> gray;
  for (const float value : map) gray.push_back(static_cast<stbi_uc>(255 * value + 0.5f));
  const stbi_uc* corner = pixels.get() + box.top * image.row_stride + box.left * image.pixel_stride;
  if (!stbi_write_png(argv[2], width, height, 1, gray.data(), width) ||
      !stbi_write_png(argv[3], box.width(), box.height(), 3, corner, 3 * width)) {
    std::cerr << "could not write the images\n";
    return 1;
  }
}
