#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>

#include "cpu/kernels.hpp"
#include "util/machine.hpp"

namespace backsweep::cpu {

constexpr std::size_t pieces_of(std::size_t count, std::size_t size) { return (count + size - 1) / size; }
constexpr std::size_t round_up(std::size_t count, std::size_t size) { return pieces_of(count, size) * size; }

/// The size of pieces that cut `count` into as few as `most` allows, about equally, in whole `unit`s.
constexpr std::size_t even_piece(std::size_t count, std::size_t most, std::size_t unit) {
  return round_up(pieces_of(count, pieces_of(count, most)), unit);
}

/// The stride for rows of `columns` (padded). Long rows take an odd number of cache lines, so that a tile of
/// them spreads over all of a cache's sets.
template <typename T>
constexpr std::size_t stride_for(std::size_t columns) {
  constexpr std::size_t line = 64 / sizeof(T);
  return columns <= 7 * line ? columns : (pieces_of(columns, line) | 1) * line;
}

template <typename T>
void copy_rows(View<const T> from, std::size_t rows, std::size_t columns, View<T> to) {
  for (std::size_t row = 0; row < rows; ++row) std::copy_n(from[row], columns, to[row]);
}

/// Memory aligned for any vector. It only grows.
template <typename T>
class Buffer {
 public:
  T* data() const { return values_.get(); }

  /// At least `size` elements, of unspecified value; pages never written cost nothing.
  T* reserve(std::size_t size) {
    if (size > size_) {
      *this = {};
      values_ = hwy::AllocateAligned<T>(size);
      if (!values_) throw std::bad_alloc();
      size_ = size;
      ask_for_huge_pages(data(), size * sizeof(T));
    }
    return data();
  }

  T* zeroed(std::size_t size) { return std::fill_n(reserve(size), size, T()) - size; }

 private:
  hwy::AlignedFreeUniquePtr<T[]> values_;
  std::size_t size_ = 0;
};

}  // namespace backsweep::cpu
