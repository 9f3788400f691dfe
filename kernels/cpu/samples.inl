// Laying out a block of samples, once for all the trials of a pack. Features keep the type that they are
// stored in until the last step, so that a vector takes four times as many pixels.

template <typename T, typename Stored>
void scale(const Stored* HWY_RESTRICT values, size_t size, T factor, T* HWY_RESTRICT out) {
  for (size_t at = 0; at < size; ++at) out[at] = static_cast<T>(values[at]) * factor;
}

// The lines written were last read by other cores, and taking them back can cost more than the whole layout.
template <typename T, typename Stored>
void scale_past_caches(const Stored* values, size_t size, T factor, T* out) {
  for (size_t first = 0; first < size; first += most_lanes) {
    alignas(64) std::array<T, most_lanes> scaled;
    scale(values + first, scaled.size(), factor, scaled.data());
    BACKSWEEP_UNROLL for (size_t at = 0; at < scaled.size(); at += lanes<T>) {
      hn::Stream(load(&scaled[at]), Tag<T>(), out + first + at);
    }
  }
  hwy::FlushStream();
}

template <typename T>
void transpose(View<const T> in, size_t rows, size_t columns, View<T> out) {
  // Rounds of interleaving transpose a square of 128-bit rows.
  constexpr size_t side = hn::MaxLanes(hn::CappedTag<T, 16 / sizeof(T)>());
  const hn::CappedTag<T, side> tag;
  for (size_t column = 0; column < columns; column += side) {
    for (size_t row = 0; row < rows; row += side) {
      hn::Vec<decltype(tag)> square[side];
      BACKSWEEP_UNROLL for (size_t at = 0; at < side; ++at) square[at] = hn::Load(tag, in[row + at] + column);
      if constexpr (side > 1) {
        BACKSWEEP_UNROLL for (size_t round = 1; round < side; round *= 2) {
          const auto before = std::to_array(square);
          BACKSWEEP_UNROLL for (size_t at = 0; at < side / 2; ++at) {
            square[2 * at] = InterleaveLower(tag, before[at], before[at + side / 2]);
            square[2 * at + 1] = InterleaveUpper(tag, before[at], before[at + side / 2]);
          }
        }
      }
      BACKSWEEP_UNROLL for (size_t at = 0; at < side; ++at)
          hn::Store(square[at], tag, out[column + at] + row);
    }
  }
}

/// Bit i is set where value i, of `size`, is not zero. Reads whole vectors.
template <typename T>
HWY_INLINE std::uint64_t nonzero_bits(const T* values, size_t size) {
  std::uint64_t bits = 0;
  BACKSWEEP_UNROLL for (size_t at = 0; at < sparse_tile_columns; at += lanes<T>) {
    if (at >= size) break;
    std::array<std::uint8_t, 8> bytes;
    hn::StoreMaskBits(Tag<T>(), hn::LoadU(Tag<T>(), values + at) != zeros<T>(), bytes.data());
    hwy::UnsignedFromSize<hwy::DivCeil(lanes<T>, 8)> written;  // a wider load would stall on the store
    hwy::CopyBytes<sizeof(written)>(bytes.data(), &written);
    bits |= std::uint64_t{written} << at;
  }
  return bits & ~std::uint64_t{0} >> (64 - size);
}

/// As many lanes as `chosen_first` takes.
template <typename T>
using Group = hn::CappedTag<T, sizeof(T) == 1 ? 8 : lanes<T>>;

/// Moves the lanes that `bits` names to the front. Without an instruction for it, Highway 1.0's Compress
/// copies its whole table at each call.
template <typename T>
HWY_INLINE auto chosen_first(hn::Vec<Group<T>> values, size_t bits) {
  const Group<T> tag;
  if constexpr (sizeof(values) > 32) {
    return hn::Compress(values, values != hn::Zero(tag));
  } else {
    using Index = std::conditional_t<sizeof(T) == 1, T, hwy::MakeSigned<T>>;
    alignas(64) static constexpr auto orders = [] {
      std::array<std::array<Index, hn::MaxLanes(Group<T>())>, 1 << hn::MaxLanes(Group<T>())> table{};
      for (size_t chosen = 0; chosen < table.size(); ++chosen) {
        for (size_t rest = chosen, to = 0; rest != 0; rest &= rest - 1)
          table[chosen][to++] = std::countr_zero(rest);
      }
      return table;
    }();
    if constexpr (sizeof(T) == 1) {
      return hn::TableLookupBytes(values, hn::Load(tag, orders[bits].data()));
    } else {
      return hn::TableLookupLanes(values, hn::SetTableIndices(tag, orders[bits].data()));
    }
  }
}

/// Returns their end, and may write a vector past it.
template <typename T>
HWY_INLINE T* copy_nonzeros(const T* values, size_t size, std::uint64_t bits, T* to) {
  const Group<T> tag;
  constexpr size_t group = hn::MaxLanes(Group<T>());
  BACKSWEEP_UNROLL for (size_t at = 0; at < sparse_tile_columns; at += group) {
    if (at >= size) break;
    const size_t chosen = bits >> at & ((size_t{1} << group) - 1);
    hn::StoreU(chosen_first<T>(hn::LoadU(tag, values + at), chosen), tag, to);
    to += hwy::PopCount(chosen);
  }
  return to;
}

// Runs are sorted by length, so that the processor predicts where each ends in every product.
template <typename T>
SparseCursor<T> compress(View<const T> in, Rectangle part, SparseCursor<T> end) {
  const size_t size = part.right - part.left;
  std::array<Run, sparse_tile_rows> runs;
  size_t count = 0;
  for (size_t row = part.top; row < part.bottom; ++row) {
    const std::uint64_t bits = nonzero_bits(in[row] + part.left, size);
    runs[count] = {bits, static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(part.left)};
    count += bits != 0;
  }
  std::array<std::uint16_t, sparse_tile_columns + 1> places{};
  for (size_t at = 0; at < count; ++at) ++places[hwy::PopCount(runs[at].bits)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint16_t{0});
  for (size_t at = 0; at < count; ++at) end.run[places[hwy::PopCount(runs[at].bits)]++] = runs[at];
  for (; count > 0; --count, ++end.run)
    end.value = copy_nonzeros(in[end.run->row] + part.left, size, end.run->bits, end.value);
  return end;
}

template <typename T, typename Stored>
Layout<T, Stored> layout() {
  return {scale<T, Stored>, scale_past_caches<T, Stored>, transpose<Stored>, compress<Stored>};
}
