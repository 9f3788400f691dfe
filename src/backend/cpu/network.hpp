// One network's layout in memory, and the passes forward and back through it.
#pragma once

#include <span>
#include <vector>

#include "backend/cpu/block.hpp"

namespace backsweep::cpu {

/// Where the pass back adds what it finds: to the parameters themselves, or to a gradient.
template <typename T>
struct Destination {
  T* vector = nullptr;
  T delta_factor = 1;  ///< folded into the output deltas, and so into all of them
  T bias_factor = 1;   ///< further, for the biases
};

/// A flat vector holds all the layers' weights, then all their biases. The first layer is stored as `Panels`,
/// in which a non-zero input picks a row. The rest, the tail, are outputs × inputs, so that ten classes are
/// ten rows and not sixteen padded columns.
template <typename T>
class Network {
 public:
  Network(const Engine<T>& engine, const std::vector<Layer>& layers, Activation activation, Loss loss,
          bool bias, bool sparse);

  std::size_t size() const { return size_; }
  std::size_t tail_offset() const { return layers_.front().weights_end; }
  std::size_t biases_offset() const { return layers_.front().biases; }

  /// Between this layout and that of `Layer`.
  void import_vector(std::span<const double> from, T* to) const;
  std::vector<double> export_vector(const T* from) const;

  /// Makes room for the values of this many samples.
  void reserve(std::size_t rows);

  /// The first layer, whose products the caller makes.
  Panels<T> first_weights(T* vector) const {
    return {vector, layers_.front().shape.inputs, layers_.front().weights_stride, first_columns()};
  }
  View<T> first_net() const { return layers_.front().net; }
  View<T> first_delta() const { return layers_.front().delta; }
  std::size_t first_columns() const { return layers_.front().columns; }

  /// Some rows of a block, and the parameters to use on them. The true weights are `scale` times those
  /// stored.
  struct Pass {
    const Block<T>& block;
    std::size_t first;
    std::size_t rows;
    T* parameters;
    T scale = 1;
  };

  void project(const Block<T>& block, T* parameters) const;
  /// From `first_net` to the last layer's NET.
  void forward(const Pass& pass) const;
  /// After `forward`: returns the summed loss, adds to all of `destination` but the first layer's weights,
  /// and leaves `first_delta`.
  double backward(const Pass& pass, const Destination<T>& destination) const;

  /// With one hidden layer, a panel's units meet the others' only in the outputs' NET. So where the outputs
  /// are few, a core can take a panel back from them and forward again, and hand over only its share of them.
  bool splits_by_panel() const { return !panels_.empty(); }
  /// A whole block's pass is then `forward` for every panel, `join_panels`, which returns the summed loss,
  /// and `backward` for every panel. The `destination` is the parameters.
  void forward(const Pass& pass, const Panel<T>& panel) const;
  double join_panels(const Pass& pass, const Destination<T>& destination) const;
  void backward(const Pass& pass, const Destination<T>& destination, const Panel<T>& panel) const;

  /// From a whole block to the last layer's NET, where no pass back follows.
  void infer(const Pass& pass) const;
  /// After `infer`: the summed loss, a row's predicted class, and every row's outputs.
  double loss(const Pass& pass) const;
  std::int32_t predicted(const Pass& pass, std::size_t row) const;
  View<const T> outputs(const Pass& pass) const;

 private:
  struct Stored {
    Layer shape;
    std::size_t columns = 0;  // the outputs, padded
    std::size_t weights = 0;
    std::size_t weights_stride = 0;
    std::size_t weights_end = 0;
    std::size_t biases = 0;
    View<T> net;
    View<T> delta;
  };

  /// Kept together, and apart from what other cores write.
  struct PanelValues {
    View<T> net;
    View<T> delta;
    View<T> share;  // of the outputs' NET
  };

  static View<T> weights(const Stored& layer, T* vector) {
    return {vector + layer.weights, layer.weights_stride};
  }
  Units<T> units(std::size_t index, const Pass& pass) const;
  const PanelValues& values_of(const Panel<T>& panel) const {
    return panels_[panel.left / layers_.front().weights_stride];
  }
  Units<T> units(const Panel<T>& panel, const Pass& pass) const;
  BiasUpdate<T> bias_update(std::size_t index, const Destination<T>& destination,
                            std::size_t left = 0) const {
    return {bias_ ? destination.vector + layers_[index].biases + left : nullptr, destination.bias_factor};
  }
  void add_shares(std::size_t rows) const;
  template <typename Visit>
  void for_each_parameter(const Visit& visit) const;

  Engine<T> engine_;
  Activation activation_;
  Loss loss_;
  bool bias_;
  std::vector<Stored> layers_;
  std::size_t size_ = 0;
  std::vector<PanelValues> panels_;
  Buffer<T> values_;
  mutable Buffer<T> scratch_;
  std::size_t reserved_rows_ = 0;
};

}  // namespace backsweep::cpu
