#include "inference/weights_file.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "runtime/checks.hpp"

namespace popout::detail::nn {
namespace {

using Entry = WeightsFile::Entry;

struct Header {
  char magic[8];
  std::uint32_t version, tensor_count;
};

static_assert(std::endian::native == std::endian::little, "tensors are used in place");
static_assert(sizeof(Header) == 16 && sizeof(Entry) == 64);

constexpr std::string_view magic = "POPOUTNN";
constexpr std::uint32_t format_version = 1;
// Of a tensor's offset. It is also the minimum padding after a tensor, which kernels may read.
constexpr std::size_t alignment = 64;

// Indexed by WeightsFile::ElementType.
constexpr struct {
  const char* name;
  int byte_count;
} element_types[] = {{"float16", 2}, {"float32", 4}, {"int8", 1}};

template <class... Parts>
[[noreturn]] void throw_invalid_weights(const Parts&... parts) {
  throw_invalid_argument("invalid weights file: ", parts..., "; write it with training/export.py");
}

std::string_view get_name(const Entry& entry) {
  return {entry.name, std::ranges::find(entry.name, '\0')};
}

// For example, "float16 [16, 3, 3, 3]".
std::string format_type_and_shape(const Entry& entry) {
  std::string dimensions;
  for (const std::uint32_t length : entry.shape) {
    if (length) dimensions += (dimensions.empty() ? "" : ", ") + std::to_string(length);
  }
  return element_types[static_cast<int>(entry.type)].name + (" [" + dimensions + "]");
}

void check_entry(const Entry& entry, std::size_t file_size) {
  const auto type_index = static_cast<std::uint32_t>(entry.type);
  if (type_index >= std::size(element_types)) {
    throw_invalid_weights("tensor '", get_name(entry), "' has the unknown type ", type_index);
  }
  double byte_count = element_types[type_index].byte_count;  // a double cannot overflow here
  for (const std::uint32_t length : entry.shape) byte_count *= std::max(length, 1u);
  if (entry.offset % alignment || entry.offset + byte_count + alignment > file_size) {
    throw_invalid_weights("tensor '", get_name(entry), "' at offset ", entry.offset,
                          " is misaligned or exceeds the file's ", file_size, " bytes");
  }
}

}  // namespace

WeightsFile::WeightsFile(Bytes bytes) : bytes_(bytes) {
  Header header{};
  if (bytes.size() >= sizeof header) std::memcpy(&header, bytes.data(), sizeof header);
  if (std::string_view(header.magic, sizeof header.magic) != magic) {
    throw_invalid_weights("it must start with ", magic);
  }
  if (header.version != format_version) {
    throw_invalid_weights("the version must be ", format_version, ", got ", header.version);
  }
  if (!header.tensor_count ||
      header.tensor_count > (bytes.size() - sizeof header) / sizeof(Entry)) {
    throw_invalid_weights("the table of ", header.tensor_count, " tensors is empty or truncated");
  }
  unread_entries_.resize(header.tensor_count);
  std::memcpy(unread_entries_.data(), bytes.data() + sizeof header,
              header.tensor_count * sizeof(Entry));
  for (const Entry& entry : unread_entries_) check_entry(entry, bytes.size());
}

const void* WeightsFile::read_tensor(const std::string& name, ElementType type,
                                     std::initializer_list<int> shape) {
  const auto entry = std::ranges::find(unread_entries_, name, get_name);
  if (entry == unread_entries_.end()) throw_invalid_weights("tensor '", name, "' is missing");
  Entry expected{};
  expected.type = type;
  std::ranges::copy(shape, expected.shape);
  if (entry->type != type || !std::ranges::equal(entry->shape, expected.shape)) {
    throw_invalid_weights("tensor '", name, "' must be ", format_type_and_shape(expected), ", got ",
                          format_type_and_shape(*entry));
  }
  const std::byte* data = bytes_.data() + entry->offset;
  unread_entries_.erase(entry);
  return data;
}

const Half* WeightsFile::read_float16(const std::string& name, std::initializer_list<int> shape) {
  return static_cast<const Half*>(read_tensor(name, ElementType::float16, shape));
}

const float* WeightsFile::read_float32(const std::string& name, std::initializer_list<int> shape) {
  return static_cast<const float*>(read_tensor(name, ElementType::float32, shape));
}

const std::int8_t* WeightsFile::read_int8(const std::string& name,
                                          std::initializer_list<int> shape) {
  return static_cast<const std::int8_t*>(read_tensor(name, ElementType::int8, shape));
}

void WeightsFile::check_all_read() const {
  if (!unread_entries_.empty()) {
    throw_invalid_weights("tensor '", get_name(unread_entries_[0]), "' is not part of the model");
  }
}

}  // namespace popout::detail::nn
