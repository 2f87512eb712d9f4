// Encodes raw yuv420p frames to H.264, and spends the bits on the subject:
//
//     x264_offsets WIDTH HEIGHT FPS CRF STRENGTH < in.yuv > out.h264
//
// The subject's QP is STRENGTH lower than the rest's; 0 is plain x264.
// x264 is under the GPL, and so is a program that links it. popout itself does not.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <popout/popout.hpp>
#include <vector>

// This needs <cstdint> first.
#include <x264.h>

namespace {

constexpr int macroblock_size = 16;

// Writes one BT.709 RGB pixel per chroma sample, which is enough resolution for saliency.
void convert_to_half_size_rgb(const x264_image_t& yuv, popout::Size half, float* rgb) {
  for (int y = 0; y < half.height; ++y) {
    for (int x = 0; x < half.width; ++x) {
      const std::uint8_t* top = yuv.plane[0] + 2 * (y * yuv.i_stride[0] + x);
      const std::uint8_t* bottom = top + yuv.i_stride[0];
      const float luma = ((top[0] + top[1] + bottom[0] + bottom[1]) / 4.f - 16) / 219;
      const float cb = (yuv.plane[1][y * yuv.i_stride[1] + x] - 128) / 224.f;
      const float cr = (yuv.plane[2][y * yuv.i_stride[2] + x] - 128) / 224.f;
      for (float value :
           {luma + 1.575f * cr, luma - 0.187f * cb - 0.468f * cr, luma + 1.856f * cb}) {
        *rgb++ = std::clamp(value, 0.f, 1.f);
      }
    }
  }
}

// Offsets with a mean of 0 redistribute bits and keep the bit rate about the same.
void convert_to_qp_offsets(popout::Map& map, float strength) {
  const float mean = std::accumulate(map.begin(), map.end(), 0.f) / map.count();
  for (float& value : map) value = strength * (mean - value);
}

// A null `image` flushes one of the encoder's delayed frames.
bool encode_frame(x264_t* encoder, x264_picture_t* image) {
  x264_nal_t* units = nullptr;
  int unit_count = 0;
  x264_picture_t coded;
  const int bytes = x264_encoder_encode(encoder, &units, &unit_count, image, &coded);
  return bytes == 0 || (bytes > 0 && std::fwrite(units->p_payload, bytes, 1, stdout) == 1);
}

int report_error(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6)
    return report_error("usage: x264_offsets WIDTH HEIGHT FPS CRF STRENGTH < YUV > H264");
  const int width = std::atoi(argv[1]), height = std::atoi(argv[2]);
  const float strength = std::strtof(argv[5], nullptr);

  // x264 ignores the offsets without adaptive quantization, which this preset has.
  x264_param_t settings;
  x264_param_default_preset(&settings, "medium", nullptr);
  settings.i_log_level = X264_LOG_WARNING;
  settings.i_width = width;
  settings.i_height = height;
  settings.b_vfr_input = false;
  if (x264_param_parse(&settings, "fps", argv[3]) || x264_param_parse(&settings, "crf", argv[4])) {
    return report_error("FPS and CRF must be numbers, such as 30000/1001 and 23");
  }
  const std::unique_ptr<x264_t, void (*)(x264_t*)> encoder(x264_encoder_open(&settings),
                                                           x264_encoder_close);
  x264_picture_t image;
  if (!encoder || x264_picture_alloc(&image, X264_CSP_I420, width, height)) {
    return report_error("x264 rejected these settings");
  }

  const popout::Size half{height / 2, width / 2};
  std::vector<float> rgb(3 * half.pixels());
  popout::Map offsets({(height + macroblock_size - 1) / macroblock_size,
                       (width + macroblock_size - 1) / macroblock_size});
  image.prop.quant_offsets = offsets.data();

  popout::Stream stream(popout::SubjectOptions{});
  bool ok = true;
  // The three planes are contiguous, as in the input.
  while (ok && std::fread(image.img.plane[0], 6 * half.pixels(), 1, stdin) == 1) {
    convert_to_half_size_rgb(image.img, half, rgb.data());
    stream.update({rgb.data(), half, popout::Layout::rgb, popout::Element::float32}, offsets);
    convert_to_qp_offsets(offsets, strength);
    ok = encode_frame(encoder.get(), &image);
    ++image.i_pts;
  }
  while (ok && x264_encoder_delayed_frames(encoder.get()) > 0)
    ok = encode_frame(encoder.get(), nullptr);
  x264_picture_clean(&image);
  return ok && std::fflush(stdout) == 0 ? 0 : report_error("could not encode or write a frame");
}
