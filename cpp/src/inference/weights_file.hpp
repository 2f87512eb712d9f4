// The reader of a weights file, whose tensors are used in place. docs/network.md defines the
// format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "inference/layer_kernels.hpp"

namespace popout::detail::nn {

using Bytes = std::span<const std::byte>;

class WeightsFile {
 public:
  enum class ElementType : std::uint32_t { float16, float32, int8 };

  // One record of the file's tensor table.
  struct Entry {
    char name[40];  // padded with zeros
    ElementType type;
    std::uint32_t shape[4];  // padded with zeros
    std::uint32_t offset;    // in bytes, from the start of the file
  };

  // Throws if the header is invalid or a tensor exceeds the file. `bytes` must be aligned to 4, and
  // outlive every pointer that the `read` functions return.
  explicit WeightsFile(Bytes bytes);

  // Each throws unless the tensor `name` exists, with that element type and `shape`.
  const Half* read_float16(const std::string& name, std::initializer_list<int> shape);
  const float* read_float32(const std::string& name, std::initializer_list<int> shape);
  const std::int8_t* read_int8(const std::string& name, std::initializer_list<int> shape);

  const std::vector<Entry>& unread_entries() const { return unread_entries_; }
  // Throws if a tensor was never read, which means that the file belongs to another graph.
  void check_all_read() const;

 private:
  const void* read_tensor(const std::string& name, ElementType type,
                          std::initializer_list<int> shape);

  Bytes bytes_;
  std::vector<Entry> unread_entries_;
};

}  // namespace popout::detail::nn
