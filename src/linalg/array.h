// Working memory for the passes and the products.
#ifndef EVOCURVE_LINALG_ARRAY_H
#define EVOCURVE_LINALG_ARRAY_H

#include <cstddef>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "linalg/lanes.h"

namespace evocurve {

// On a large tree, faults and address translation on small pages cost as much
// as the arithmetic. This is only advice, and may go unheeded.
inline void prefer_large_pages([[maybe_unused]] void* memory,
                               [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kLargePage = std::size_t{1} << 21U;
  if (std::align(kLargePage, kLargePage, memory, bytes) != nullptr) {
    madvise(memory, bytes - bytes % kLargePage, MADV_HUGEPAGE);
  }
#endif
}

// Values that start uninitialised, so that the thread which fills a page is
// also the one that faults it in.
template <class Value>
class Array {
 public:
  Array() = default;
  explicit Array(std::size_t size) { reserve(size); }

  // Makes room for `size` values. The contents are lost if it grows.
  void reserve(std::size_t size) {
    if (size <= capacity_) return;
    values_.reset(new Value[size]);  // NOLINT(modernize-make-unique): it zeroes
    capacity_ = size;
    prefer_large_pages(data(), size * sizeof(Value));
  }

  Value* data() { return values_.get(); }
  const Value* data() const { return values_.get(); }
  Value& operator[](std::size_t index) { return values_[index]; }
  const Value& operator[](std::size_t index) const { return values_[index]; }

 private:
  std::unique_ptr<Value[]> values_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t capacity_ = 0;
};

using Buffer = Array<Lanes>;

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_ARRAY_H
