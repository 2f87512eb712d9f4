// The allocator of Raster storage.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "popout/image.hpp"
#include "runtime/sanitizer.hpp"

#if POPOUT_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

namespace popout::detail {
namespace {

constexpr std::size_t cache_line_size = 64;
constexpr std::size_t padding = 512;  // for `load_padded`

// The header that immediately precedes `capacity` bytes of storage.
struct Block {
  void* allocation;
  std::size_t capacity;

  char* data() { return reinterpret_cast<char*>(this + 1); }
};

constexpr std::size_t overhead = sizeof(Block) + cache_line_size;

// Caches freed blocks, because malloc returns large ones to the system and every call would pay
// their page faults again. The mutex is only try-locked, so a child that was forked while another
// thread held it cannot deadlock.
class BlockCache {
 public:
  Block* try_acquire(std::size_t capacity) {
    if (!is_cacheable(capacity)) return nullptr;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    // The most recently freed block is the most likely to be in the CPU cache.
    for (int i = lock ? block_count_ - 1 : -1; i >= 0; --i) {
      const std::size_t size = blocks_[i]->capacity;
      if (size >= capacity && size <= capacity + capacity / 4) return remove(i);
    }
    return nullptr;
  }

  bool try_store(Block* block) {
    if (!is_cacheable(block->capacity)) return false;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    while (block_count_ == max_block_count || byte_count_ + block->capacity > max_byte_count) {
      std::free(remove(0)->allocation);
    }
    blocks_[block_count_++] = block;
    byte_count_ += block->capacity;
    return true;
  }

 private:
  static constexpr int max_block_count = 128;
  // Reuse would hide use-after-free errors from AddressSanitizer.
  static constexpr std::size_t max_byte_count = POPOUT_ASAN ? 0 : 48 << 20;
  // malloc caches smaller blocks itself.
  static constexpr std::size_t min_capacity = 16 << 10;

  static bool is_cacheable(std::size_t capacity) {
    return capacity >= min_capacity && capacity <= max_byte_count / 4;
  }

  Block* remove(int index) {
    Block* block = blocks_[index];
    std::copy(blocks_ + index + 1, blocks_ + block_count_--, blocks_ + index);
    byte_count_ -= block->capacity;
    return block;
  }

  std::mutex mutex_;
  Block* blocks_[max_block_count] = {};
  int block_count_ = 0;
  std::size_t byte_count_ = 0;
} block_cache;

// On a large buffer, faulting in small pages costs more than the arithmetic that fills them.
void advise_huge_pages([[maybe_unused]] Block* block) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page_size = 4096, min_capacity = 4 << 20;
  if (block->capacity < min_capacity) return;
  const std::size_t page_offset =
      page_size - reinterpret_cast<std::uintptr_t>(block->data()) % page_size;
  madvise(block->data() + page_offset, block->capacity - page_offset, MADV_HUGEPAGE);
#endif
}

// Aligns manually, because glibc's memalign fragments the heap when sizes keep changing.
Block* allocate_block(std::size_t capacity) {
  char* memory = static_cast<char*>(std::malloc(overhead + capacity));
  if (!memory) throw std::bad_alloc();
  const std::size_t misalignment =
      reinterpret_cast<std::uintptr_t>(memory + sizeof(Block)) % cache_line_size;
  Block* block = new (memory + cache_line_size - misalignment) Block{memory, capacity};
  advise_huge_pages(block);
  return block;
}

// AddressSanitizer reports any access to poisoned bytes.
void set_poisoned([[maybe_unused]] void* begin, [[maybe_unused]] void* end,
                  [[maybe_unused]] bool is_poisoned) {
#if POPOUT_ASAN
  (is_poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(
      begin, static_cast<char*>(end) - static_cast<char*>(begin));
#endif
}

}  // namespace

void* allocate(std::size_t bytes) {
  Block* block = block_cache.try_acquire(bytes + padding);
  if (!block) block = allocate_block(bytes + padding);
  char* const end = block->data() + bytes;
  std::memset(end, 0, padding);
  set_poisoned(end, static_cast<char*>(block->allocation) + overhead + block->capacity, true);
  set_poisoned(block->allocation, block->data(), true);
  return block->data();
}

void Release::operator()(void* memory) const noexcept {
  Block* block = static_cast<Block*>(memory) - 1;
  set_poisoned(block, memory, false);
  if (!block_cache.try_store(block)) std::free(block->allocation);
}

}  // namespace popout::detail
