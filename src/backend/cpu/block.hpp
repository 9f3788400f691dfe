// A few consecutive samples, laid out once for all the trials of a pack.
#pragma once

#include <span>
#include <vector>

#include "backend/cpu/blocking.hpp"
#include "backend/cpu/panels.hpp"
#include "backend/cpu/sparse_matrix.hpp"

namespace backsweep::cpu {

/// That of a trial narrow enough for one panel.
template <typename T>
struct FirstLayer {
  View<T> weights;
  View<T> net;
  View<T> delta;
  std::size_t columns;  ///< padded
};

template <typename T>
class Block {
 public:
  /// `labels` may be empty, where no loss is wanted. `shared`: other cores may read the block.
  void assign(const Kernels<T>& kernels, const Matrix& features, std::span<const std::int32_t> labels,
              std::span<const Row> rows, const Extent& extent, const Blocking& blocking, bool shared = false);

  const Extent& extent() const { return extent_; }
  std::size_t rows() const { return extent_.rows; }
  /// The inputs that a product meets.
  std::size_t values() const { return sparse_ ? by_sample_.nonzeros() : rows() * features_; }
  const std::int32_t* labels() const { return labels_.data(); }
  View<const T> gram() const { return gram_view_; }

  /// net = X · weights.
  void project(const Engine<T>& engine, const Panels<T>& weights, View<T> net) const;
  /// weights += Xᵀ · delta.
  void add_outer(const Engine<T>& engine, View<const T> delta, const Panels<T>& weights) const;
  /// `add_outer`, and then `next.project`, a panel at a time: each is fetched and handed to a core only once.
  void add_outer_then_project(const Engine<T>& engine, View<const T> delta, const Panels<T>& weights,
                              const Block& next, View<T> net) const;
  /// The first two for one panel.
  void project(const Panel<T>& panel, View<T> net) const;
  void add_outer(View<const T> delta, const Panel<T>& panel) const;
  /// The first two for a crew, on a sparse block, with the same bits.
  void project(const Engine<T>& engine, std::span<const FirstLayer<T>> crew) const;
  void add_outer(const Engine<T>& engine, std::span<const FirstLayer<T>> crew) const;

 private:
  template <typename Stored>
  void lay_out(const Kernels<T>& kernels, const Stored* features, T factor, std::span<const Row> rows,
               const Blocking& blocking, bool shared);
  void find_gram(const Kernels<T>& kernels, View<T> transposed);

  Extent extent_;
  std::size_t features_ = 0;
  bool sparse_ = false;
  bool batched_ = false;  // a sample's share of an update may be too small to add to a weight alone
  std::vector<std::int32_t> labels_;
  Buffer<T> dense_;
  std::size_t dense_stride_ = 0;
  SparseMatrix<T> by_sample_;   // X
  SparseMatrix<T> by_feature_;  // Xᵀ
  Buffer<T> gram_;
  View<T> gram_view_;
};

}  // namespace backsweep::cpu
