// Input images and output maps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace popout {

/// The maximum pixel count of an image or a map.
inline constexpr std::int64_t max_pixels = std::int64_t{1} << 30;

/// Height comes first, as in NumPy.
struct Size {
  int height = 0;
  int width = 0;

  constexpr std::int64_t pixels() const { return std::int64_t{height} * width; }
  friend constexpr bool operator==(Size a, Size b) {
    return a.height == b.height && a.width == b.width;
  }
  friend constexpr bool operator!=(Size a, Size b) { return !(a == b); }
};

/// The type of one channel of one pixel, in the machine's byte order.
enum class Element {
  boolean,
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float32,
  float64
};

/// The channels of a pixel. Alpha is straight, not premultiplied.
enum class Layout { grey, grey_alpha, rgb, rgba, bgr, bgra };

int element_bytes(Element element);
int channel_count(Layout layout);

/// A view of the caller's pixels. The library never modifies them or copies the full image.
struct ImageView {
  ImageView() = default;
  /// Interleaved pixels. `row_bytes` is the row stride in bytes, or 0 for packed rows.
  ImageView(const void* pixels, Size size, Layout layout = Layout::rgb,
            Element element = Element::uint8, std::ptrdiff_t row_bytes = 0);

  const void* data = nullptr;  ///< The first channel of the top left pixel.
  Size size;
  Layout layout = Layout::rgb;
  Element element = Element::uint8;
  /// Strides are in bytes, and may be zero or negative.
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;
};

/// A non-owning view of a 2-D array.
template <class T>
struct RasterView {
  RasterView() = default;
  /// `row_step` is the row stride in values, or 0 for packed rows.
  RasterView(T* values, Size extent, std::ptrdiff_t row_step = 0)
      : data(values), size(extent), stride(row_step ? row_step : extent.width) {}

  T* row(std::ptrdiff_t y) const { return data + y * stride; }
  operator RasterView<const T>() const { return {data, size, stride}; }

  T* data = nullptr;
  Size size;
  std::ptrdiff_t stride = 0;
};

namespace detail {
// Returns cache-line-aligned storage followed by 512 zero bytes, which vector loads may read.
void* allocate(std::size_t bytes);
struct Release {
  void operator()(void* memory) const noexcept;
};
}  // namespace detail

/// An owning, move-only 2-D array of trivial values with packed rows. Use `copy()` to copy it.
template <class T>
class Raster {
 public:
  Raster() = default;
  /// The values are uninitialized.
  explicit Raster(Size size)
      : size_(size), values_(static_cast<T*>(detail::allocate(count() * sizeof(T)))) {}
  Raster(Size size, T value) : Raster(size) { std::fill(begin(), end(), value); }
  Raster(Raster&& other) noexcept { *this = std::move(other); }
  Raster& operator=(Raster&& other) noexcept {
    size_ = std::exchange(other.size_, Size{});
    values_ = std::move(other.values_);
    return *this;
  }

  Raster copy() const {
    Raster result(size_);
    std::copy(begin(), end(), result.begin());
    return result;
  }

  Size size() const { return size_; }
  int height() const { return size_.height; }
  int width() const { return size_.width; }
  std::size_t count() const { return static_cast<std::size_t>(size_.pixels()); }
  bool empty() const { return count() == 0; }

  T* data() { return values_.get(); }
  const T* data() const { return values_.get(); }
  T* row(std::ptrdiff_t y) { return data() + y * width(); }
  const T* row(std::ptrdiff_t y) const { return data() + y * width(); }
  T& operator()(int y, int x) { return row(y)[x]; }
  const T& operator()(int y, int x) const { return row(y)[x]; }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  T* begin() { return data(); }
  T* end() { return data() + count(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + count(); }

  operator RasterView<T>() { return {data(), size_}; }
  operator RasterView<const T>() const { return {data(), size_}; }

 private:
  Size size_;
  std::unique_ptr<T, detail::Release> values_;
};

/// A saliency map: finite, and in [0, 1] unless `normalize` is off.
using Map = Raster<float>;
using MapView = RasterView<float>;
using ConstMapView = RasterView<const float>;

}  // namespace popout
