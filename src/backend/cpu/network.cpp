#include "backend/cpu/network.hpp"

namespace backsweep::cpu {
namespace {

constexpr std::size_t most_split_outputs = 32;  // each panel adds up the lanes of every output

/// Few panels, but an even number for cores to share if each still has the eight sums that keep a core busy.
template <typename T>
std::size_t panel_width(std::size_t columns, const Kernels<T>& kernels) {
  std::size_t panels = pieces_of(columns, kernels.sparse_columns);
  if (panels % 2 == 1 && columns >= (panels + 1) * 8 * kernels.padding) ++panels;
  return round_up(pieces_of(columns, panels), kernels.padding);
}

}  // namespace

template <typename T>
Network<T>::Network(const Engine<T>& engine, const std::vector<Layer>& layers, Activation activation,
                    Loss loss, bool bias, bool sparse)
    : engine_(engine), activation_(activation), loss_(loss), bias_(bias) {
  for (const Layer& shape : layers) {
    const bool first = layers_.empty();
    Stored layer{shape, engine.padded(shape.outputs), size_};
    if (first) {
      layer.weights_stride = panel_width(layer.columns, engine.kernels);
      size_ += shape.inputs * round_up(layer.columns, layer.weights_stride);
    } else {
      layer.weights_stride = stride_for<T>(layers_.back().columns);
      size_ += layer.weights_stride * round_up(shape.outputs, dots_at_once);
    }
    layer.weights_end = size_;
    layers_.push_back(layer);
  }
  for (Stored& layer : layers_) {
    layer.biases = size_;
    size_ += layer.columns;
  }
  const std::size_t panels = first_weights(nullptr).count();
  if (sparse && panels > 1 && layers_.size() == 2 && layers_[1].columns <= most_split_outputs)
    panels_.resize(panels);
}

/// Calls `visit(place in Layer's layout, place in ours)`.
template <typename T>
template <typename Visit>
void Network<T>::for_each_parameter(const Visit& visit) const {
  for (const Stored& layer : layers_) {
    const auto& [inputs, outputs, weights] = layer.shape;
    const bool first = &layer == &layers_.front();
    const std::size_t stride = layer.weights_stride;
    const std::size_t panel = first ? stride : 16;
    for (std::size_t left = 0; left < outputs; left += panel) {
      for (std::size_t input = 0; input < inputs; ++input) {
        for (std::size_t output = left; output < std::min(left + panel, outputs); ++output) {
          const std::size_t place =
              first ? left * inputs + input * stride + output - left : output * stride + input;
          visit(weights + input * outputs + output, layer.weights + place);
        }
      }
    }
    for (std::size_t output = 0; output < outputs; ++output) {
      visit(layer.shape.biases() + output, layer.biases + output);
    }
  }
}

template <typename T>
void Network<T>::import_vector(std::span<const double> from, T* to) const {
  for_each_parameter([&](std::size_t theirs, std::size_t ours) { to[ours] = static_cast<T>(from[theirs]); });
}

template <typename T>
std::vector<double> Network<T>::export_vector(const T* from) const {
  std::vector<double> to(layers_.back().shape.end());
  for_each_parameter([&](std::size_t theirs, std::size_t ours) { to[theirs] = from[ours]; });
  return to;
}

template <typename T>
void Network<T>::reserve(std::size_t rows) {
  rows = engine_.padded(rows);
  if (rows <= reserved_rows_) return;
  std::size_t row_size = 0;
  for (const Stored& layer : layers_) row_size += stride_for<T>(layer.columns);
  const std::size_t width = layers_.front().weights_stride;
  const std::size_t outputs = stride_for<T>(layers_.back().columns);
  T* next = values_.zeroed(rows * (2 * row_size + panels_.size() * (2 * width + outputs)));
  for (Stored& layer : layers_) {
    layer.net = {next, stride_for<T>(layer.columns)};
    layer.delta = layer.net.from(rows);
    next = layer.delta[rows];
  }
  for (PanelValues& panel : panels_) {
    panel = {{next, width}, {next + rows * width, width}, {next + 2 * rows * width, outputs}};
    next = panel.share[rows];
  }
  reserved_rows_ = rows;
}

// Only the first layer keeps a row for each sample of the block; the tail reuses its own, which stay in L1.
template <typename T>
Units<T> Network<T>::units(std::size_t index, const Pass& pass) const {
  const Stored& layer = layers_[index];
  const std::size_t first = index == 0 ? pass.first : 0;
  return {
      layer.net.from(first), layer.delta.from(first), pass.parameters + layer.biases, pass.scale, pass.rows,
      layer.shape.outputs};
}

template <typename T>
void Network<T>::project(const Block<T>& block, T* parameters) const {
  block.project(engine_, first_weights(parameters), first_net());
}

template <typename T>
void Network<T>::forward(const Pass& pass) const {
  for (std::size_t index = 1; index < layers_.size(); ++index) {
    const Stored& layer = layers_[index];
    engine_.activate(activation_, units(index - 1, pass));
    engine_.dot_products({units(index - 1, pass).net, weights(layer, pass.parameters), layer.net, pass.rows,
                          layers_[index - 1].columns, layer.shape.outputs},
                         scratch_);
  }
}

template <typename T>
double Network<T>::backward(const Pass& pass, const Destination<T>& destination) const {
  const Kernels<T>& kernels = engine_.kernels;
  const std::size_t last = layers_.size() - 1;
  const double loss = kernels.output_deltas(loss_, units(last, pass), pass.block.labels() + pass.first,
                                            destination.delta_factor, bias_update(last, destination));
  for (std::size_t index = last; index > 0; --index) {
    const Stored& layer = layers_[index];
    const Units<T> below = units(index - 1, pass);
    engine_.step_back(
        {layer.delta, below.net, weights(layer, pass.parameters), weights(layer, destination.vector),
         below.delta, pass.rows, layer.shape.outputs, layers_[index - 1].columns},
        scratch_);
    kernels.hidden_deltas(activation_, units(index - 1, pass), bias_update(index - 1, destination));
  }
  return loss;
}

template <typename T>
Units<T> Network<T>::units(const Panel<T>& panel, const Pass& pass) const {
  const Units<T> all = units(0, pass);
  const std::size_t count = std::min(panel.columns, all.count - panel.left);
  return {values_of(panel).net, values_of(panel).delta, all.biases + panel.left, all.scale, all.rows, count};
}

template <typename T>
void Network<T>::forward(const Pass& pass, const Panel<T>& panel) const {
  const Units<T> hidden = units(panel, pass);
  pass.block.project(panel, hidden.net);
  engine_.kernels.activate(activation_, hidden);
  engine_.kernels.dot_products({hidden.net, weights(layers_[1], pass.parameters).from(0, panel.left),
                                values_of(panel).share, pass.rows, panel.columns, layers_[1].shape.outputs});
}

template <typename T>
void Network<T>::backward(const Pass& pass, const Destination<T>& destination, const Panel<T>& panel) const {
  const Units<T> hidden = units(panel, pass);
  const Stored& last = layers_[1];
  const View<T> outgoing = weights(last, pass.parameters).from(0, panel.left);
  Buffer<T> scratch;  // never needed at this size
  panel.engine.step_back({last.delta, hidden.net, outgoing, outgoing, hidden.delta, pass.rows,
                          last.shape.outputs, panel.columns},
                         scratch);
  engine_.kernels.hidden_deltas(activation_, hidden, bias_update(0, destination, panel.left));
  pass.block.add_outer(hidden.delta, panel);
}

template <typename T>
void Network<T>::add_shares(std::size_t rows) const {
  const View<T> net = layers_[1].net;
  const T* sum = panels_.front().share.data;
  for (const PanelValues& panel : std::span(panels_).subspan(1)) {
    engine_.kernels.combine(net.data, 1, sum, 1, panel.share.data, rows * net.stride);
    sum = net.data;
  }
}

template <typename T>
double Network<T>::join_panels(const Pass& pass, const Destination<T>& destination) const {
  add_shares(pass.rows);
  return engine_.kernels.output_deltas(loss_, units(1, pass), pass.block.labels(), destination.delta_factor,
                                       bias_update(1, destination));
}

template <typename T>
void Network<T>::infer(const Pass& pass) const {
  if (splits_by_panel()) {
    first_weights(pass.parameters)
        .for_each(engine_, pass.block.values() * first_columns(),
                  [&](const Panel<T>& panel) { forward(pass, panel); });
    add_shares(pass.rows);
  } else {
    project(pass.block, pass.parameters);
    forward(pass);
  }
}

template <typename T>
double Network<T>::loss(const Pass& pass) const {
  return engine_.kernels.output_deltas(loss_, units(layers_.size() - 1, pass), pass.block.labels(), 1, {});
}

template <typename T>
std::int32_t Network<T>::predicted(const Pass& pass, std::size_t row) const {
  const Units<T> last = units(layers_.size() - 1, pass);
  const auto net = [&](std::size_t unit) { return last.scale * last.net[row][unit] + last.biases[unit]; };
  std::size_t best = 0;
  T largest = net(0);
  for (std::size_t unit = 1; unit < last.count; ++unit) {
    best = net(unit) > largest ? unit : best;
    largest = std::max(largest, net(unit));
  }
  return static_cast<std::int32_t>(best);
}

// In a block without labels every target is 0, so o − t is the output.
template <typename T>
View<const T> Network<T>::outputs(const Pass& pass) const {
  const Units<T> last = units(layers_.size() - 1, pass);
  const Loss loss = loss_ == Loss::softmax ? Loss::softmax : Loss::logistic;
  engine_.kernels.output_deltas(loss, last, pass.block.labels(), 1, {});
  return last.delta;
}

template class Network<float>;
template class Network<double>;

}  // namespace backsweep::cpu
