// out += sparse · right: the first layer's X·W, and its update Xᵀ·D. A run's sums stay in registers, and each
// non-zero costs one broadcast and a multiply-add per vector, so the loop runs near the arithmetic peak while
// the rows of right that it picks stay in L1. The order of the runs sees to that.

/// Rows of about 450 bytes: a tile of 64 fits in L1.
constexpr size_t sparse_vectors = sizeof(Vector<float>) > 32 ? 8 : 14;

/// A few numbers in a row from one load, since the loop is bound by its loads.
template <typename T>
struct Factors {
#if HWY_TARGET == HWY_SCALAR
  static constexpr size_t count = 1;
  explicit HWY_INLINE Factors(const T* values) : all(broadcast(*values)) {}
  HWY_INLINE Vector<T> in_every_lane(size_t /*index*/) const { return all; }
#else
  static constexpr size_t count = 16 / sizeof(T);
  explicit HWY_INLINE Factors(const T* values) : all(hn::LoadDup128(Tag<T>(), values)) {}
  HWY_INLINE Vector<T> in_every_lane(size_t index) const {
    if (index < 2) return index == 0 ? hn::Broadcast<0>(all) : hn::Broadcast<1>(all);
    return index == 2 ? hn::Broadcast<2 % count>(all) : hn::Broadcast<3 % count>(all);
  }
#endif
  Vector<T> all;
};

/// Hides how the address was formed: with an index register, Intel cores split load and multiply.
template <typename T>
HWY_INLINE T* row_at(T* matrix, size_t offset) {
  matrix += offset;
  asm("" : "+r"(matrix));
  return matrix;
}

/// Narrow trials go side by side as a crew, and share each non-zero's load and each run's branch.
template <typename T, size_t crew, bool apart>
struct SparseTiles {
  /// One run's non-zeros, of which there is at least one. May read 16 bytes past them.
  template <size_t width>
  static HWY_INLINE void add(Vector<T> (&sums)[crew][width], std::uint64_t bits, const T* values,
                             const std::array<const T*, most_crew>& right, size_t stride) {
    while (true) {
      const Factors<T> factors(values);
      values += Factors<T>::count;
      BACKSWEEP_UNROLL for (size_t next = 0; next < Factors<T>::count; ++next) {
        const auto factor = factors.in_every_lane(next);
        const size_t offset = take_lowest(bits) * stride;
        BACKSWEEP_UNROLL for (size_t trial = 0; trial < crew; ++trial) {
          const T* const row = crew == 1 ? row_at(right[trial], offset) : right[trial] + offset;
          BACKSWEEP_UNROLL for (size_t at = 0; at < width; ++at) {
            sums[trial][at] = hn::MulAdd(factor, load(row + at * lanes<T>), sums[trial][at]);
          }
        }
        if (bits == 0) return;
      }
    }
  }

  template <size_t width>
  static HWY_NOINLINE void run(SparseCursor<T> left, const Run* end, const SparseOperands<T>& given) {
    const SparseOperands<T> operands = given;
    for (auto [run, value] = left; run != end; ++run) {
      Vector<T> sums[crew][width];
      const size_t offset = run->row * operands.out_stride;
      BACKSWEEP_UNROLL for (size_t trial = 0; trial < crew; ++trial) {
        const T* const from = row_at(operands.out[trial], offset);
        BACKSWEEP_UNROLL for (size_t at = 0; at < width; ++at) {
          sums[trial][at] = apart ? zeros<T>() : load(from + at * lanes<T>);
        }
      }
      const T* const next = operands.out[0] + run[run + 1 != end].row * operands.out_stride;
      BACKSWEEP_UNROLL for (size_t at = 0; crew == 1 && at < width; at += 2)
          hwy::Prefetch(next + at * lanes<T>);
      auto right = operands.right;
      BACKSWEEP_UNROLL for (size_t trial = 0; trial < crew; ++trial) {
        right[trial] += run->column * operands.right_stride;
      }
      add(sums, run->bits, value, right, operands.right_stride);
      value += hwy::PopCount(run->bits);
      BACKSWEEP_UNROLL for (size_t trial = 0; trial < crew; ++trial) {
        T* const to = row_at(operands.out[trial], offset);
        BACKSWEEP_UNROLL for (size_t at = 0; at < width; ++at) {
          store(apart ? load(to + at * lanes<T>) + sums[trial][at] : sums[trial][at], to + at * lanes<T>);
        }
      }
    }
  }
};

template <typename T, size_t crew>
HWY_INLINE void multiply_for_crew(SparseCursor<T> left, const Run* end, const SparseOperands<T>& operands) {
  const size_t width = operands.columns / lanes<T>;
  operands.apart ? run_sized<SparseTiles<T, crew, true>, sparse_vectors / crew>(width, left, end, operands)
                 : run_sized<SparseTiles<T, crew, false>, sparse_vectors / crew>(width, left, end, operands);
}

template <typename T>
void multiply_sparse(SparseCursor<T> left, const Run* end, const SparseOperands<T>& operands) {
  if (operands.crew == 1) multiply_for_crew<T, 1>(left, end, operands);
  if (operands.crew == 2) multiply_for_crew<T, 2>(left, end, operands);
  if (operands.crew == 4) multiply_for_crew<T, 4>(left, end, operands);
}
