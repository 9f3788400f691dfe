#include "backend/cpu/learner.hpp"

#include <bit>

namespace backsweep::cpu {
namespace {

/// Where c = 1 − ηλ/m is at least this, a block's deltas can be divided by its powers without overflow.
constexpr double least_deferred_decay = 0.75;
constexpr double least_scale = 1e-3;
constexpr std::size_t update_piece = 1 << 15;

}  // namespace

template <typename T>
Learner<T>::Learner(const Engine<T>& engine, const Dataset& data, const Settings& settings,
                    std::size_t training_rows, const Blocking& blocking)
    : engine_(engine),
      settings_(settings),
      blocking_(blocking),
      decay_(settings.l2 / static_cast<double>(training_rows)),
      method_(blocking.steps > 1 ? Method::blocked_momentum : Method::by_gradient),
      network_(engine, layers_of(data, settings), settings.activation, settings.loss, settings.bias,
               blocking.sparse) {
  if (settings.optimizer == Optimizer::sgd && settings.momentum == 0 &&
      blocking.batch_size <= Blocking::most_rows &&
      1 - settings.learning_rate * decay_ >= least_deferred_decay) {
    method_ = Method::in_place;
  }
  slots_.resize(std::max<std::size_t>(slot_count(settings), method_ == Method::in_place ? 1 : 2));
  for (Buffer<T>& vector : slots_) vector.reserve(size());
  if (method_ != Method::in_place && !is_full_batch(settings.optimizer)) gradient_.zeroed(size());
  network_.reserve(blocking.block_rows());
}

template <typename T>
void Learner<T>::write(const State& state) {
  for (Slot index = 0; index < slots_.size(); ++index) {
    T* const vector = slots_[index].zeroed(size());
    if (index < state.slots.size()) network_.import_vector(state.slots[index], vector);
  }
  steps_ = state.steps;
  loss_sum_ = state.loss_sum;
}

template <typename T>
State Learner<T>::read() const {
  State state{.steps = steps_, .loss_sum = loss_sum_};
  for (Slot index = 0; index < slot_count(settings_); ++index) {
    state.slots.push_back(network_.export_vector(slot(index)));
  }
  return state;
}

template <typename T>
void Learner<T>::begin(double rate) {
  rate_ = rate;
  if (method_ != Method::blocked_momentum) return;
  powers_.assign(1, Transition());
  while (powers_.size() <= blocking_.steps) {
    powers_.push_back(sgd_transition(rate, settings_.momentum, decay_) * powers_.back());
  }
}

template <typename T>
std::size_t Learner<T>::crew_size(std::span<const Learner> learners, std::size_t most) {
  const Learner& first = learners.front();
  const std::size_t columns = first.network_.first_columns();
  if (!first.blocking_.sparse) return 1;
  most = std::min({most, most_crew, learners.size(), first.engine_.kernels.sparse_columns / columns});
  std::size_t alike = 0;
  while (alike < most && learners[alike].method_ == Method::in_place &&
         learners[alike].network_.first_columns() == columns) {
    ++alike;
  }
  return std::bit_floor(std::max<std::size_t>(alike, 1));
}

template <typename T>
void Learner<T>::learn(std::span<Learner> crew, std::span<const Block<T>> blocks) {
  Learner& first = crew.front();
  if (crew.size() > 1) {
    for (const Block<T>& block : blocks) learn_side_by_side(crew, block);
  } else if (first.method_ == Method::in_place) {
    const bool by_panel = first.blocking_.steps == 1 && first.network_.splits_by_panel();
    by_panel ? first.learn_by_panel(blocks) : first.learn_in_place(blocks);
  } else if (first.method_ == Method::blocked_momentum) {
    for (const Block<T>& block : blocks) first.learn_with_momentum(block);
  } else {
    for (const Block<T>& block : blocks) first.learn_by_gradient(block);
  }
}

template <typename T>
void Learner<T>::learn_side_by_side(std::span<Learner> crew, const Block<T>& block) {
  std::array<FirstLayer<T>, most_crew> layers;
  for (std::size_t trial = 0; trial < crew.size(); ++trial) {
    const Network<T>& network = crew[trial].network_;
    const Panels<T> weights = network.first_weights(crew[trial].slot(0));
    layers[trial] = {
        {weights.data, weights.width}, network.first_net(), network.first_delta(), weights.columns};
  }
  block.project(crew.front().engine_, {layers.data(), crew.size()});
  for (Learner& learner : crew) learner.step_in_place(block);
  block.add_outer(crew.front().engine_, {layers.data(), crew.size()});
  for (Learner& learner : crew) {
    if (learner.scale_ < least_scale) learner.fold_scale();
  }
}

template <typename T>
void Learner<T>::learn_in_place(std::span<const Block<T>> blocks) {
  const Panels<T> weights = network_.first_weights(slot(0));
  bool projected = false;
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    if (!projected) network_.project(blocks[at], slot(0));
    step_in_place(blocks[at]);
    projected = at + 1 < blocks.size() && scale_ >= least_scale;
    if (projected) {
      blocks[at].add_outer_then_project(engine_, network_.first_delta(), weights, blocks[at + 1],
                                        network_.first_net());
    } else {
      blocks[at].add_outer(engine_, network_.first_delta(), weights);
    }
    if (scale_ < least_scale) fold_scale();
  }
}

template <typename T>
void Learner<T>::learn_by_panel(std::span<const Block<T>> blocks) {
  const Panels<T> weights = network_.first_weights(slot(0));
  const auto pass_of = [&](const Block<T>& block) {
    return typename Network<T>::Pass{block, 0, block.rows(), slot(0), static_cast<T>(scale_)};
  };
  bool begun = false;
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    const auto pass = pass_of(blocks[at]);
    const std::size_t operations = weights.fused_operations(engine_.team, pass.block.values());
    if (!begun)
      weights.for_each(engine_, operations, [&](const Panel<T>& panel) { network_.forward(pass, panel); });
    const Destination<T> destination = next_step(pass.rows);
    loss_sum_ += network_.join_panels(pass, destination);
    begun = at + 1 < blocks.size() && scale_ >= least_scale;
    weights.for_each(engine_, operations, [&](const Panel<T>& panel) {
      network_.backward(pass, destination, panel);
      if (begun) network_.forward(pass_of(blocks[at + 1]), panel);
    });
    if (scale_ < least_scale) fold_scale();
  }
}

template <typename T>
void Learner<T>::learn_by_gradient(const Block<T>& block) {
  loss_sum_ += add_gradient(block, gradient_.data());
  if (block.extent().ends_batch) apply_rule(0);
}

// The decay goes into `scale_`, so the stored weights change only by −η/scale times the gradient.
template <typename T>
Destination<T> Learner<T>::next_step(std::size_t rows) {
  ++steps_;
  scale_ *= sgd_transition(rate_, 0, decay_).weight_from_weight;
  return {slot(0), static_cast<T>(-rate_ / (static_cast<double>(rows) * scale_)), static_cast<T>(scale_)};
}

// With that factor in the deltas D, sample i meets the first layer X·W₀ + Σ G_ij D_j over the samples j of
// earlier steps.
template <typename T>
void Learner<T>::step_in_place(const Block<T>& block) {
  const std::size_t columns = network_.first_columns();
  for (std::size_t first = 0; first < block.rows(); first += blocking_.batch_size) {
    const std::size_t rows = std::min(blocking_.batch_size, block.rows() - first);
    if (first > 0) {
      engine_.multiply({{block.gram()[first], block.gram().stride},
                        network_.first_delta(),
                        network_.first_net().from(first),
                        rows,
                        first,
                        columns,
                        true});
    }
    const typename Network<T>::Pass pass{block, first, rows, slot(0), static_cast<T>(scale_)};
    const Destination<T> destination = next_step(rows);
    network_.forward(pass);
    loss_sum_ += network_.backward(pass, destination);
  }
}

// At step s the first layer's weights are the first row of Aˢ (W₀, V₀) + Σ Aˢ⁻¹⁻ˢ⁽ʲ⁾ (−η, 1) x_jᵀ d_j.
template <typename T>
void Learner<T>::learn_with_momentum(const Block<T>& block) {
  const Kernels<T>& kernels = engine_.kernels;
  const std::size_t batch = blocking_.batch_size;
  const std::size_t columns = network_.first_columns();
  const View<T> net = network_.first_net();
  const View<T> delta = network_.first_delta();
  const View<T> spare{scratch_.reserve(block.rows() * (net.stride + batch)), net.stride};
  T* const weighted_gram = spare[block.rows()];
  network_.project(block, slot(0));
  block.project(engine_, network_.first_weights(slot(1)), spare);

  std::size_t step = 0;
  for (std::size_t first = 0; first < block.rows(); first += batch, ++step) {
    const std::size_t rows = std::min(batch, block.rows() - first);
    for (std::size_t row = 0; row < rows; ++row) {
      kernels.combine(net[first + row], powers_[step].weight_from_weight, net[first + row],
                      powers_[step].weight_from_velocity, spare[first + row], columns);
      for (std::size_t earlier = 0; earlier < step; ++earlier) {
        const auto factor = static_cast<T>(influence(powers_[step - 1 - earlier], rate_).weight);
        for (std::size_t other = earlier * batch; other < (earlier + 1) * batch; ++other) {
          weighted_gram[row * first + other] = factor * block.gram()[first + row][other];
        }
      }
    }
    engine_.multiply({{weighted_gram, first}, delta, net.from(first), rows, first, columns, true});
    const typename Network<T>::Pass pass{block, first, rows, slot(0)};
    network_.forward(pass);
    loss_sum_ += network_.backward(pass, {gradient_.data(), 1 / static_cast<T>(rows)});
    apply_rule(network_.tail_offset());
  }

  kernels.transition(slot(0), slot(1), network_.tail_offset(), powers_[step]);
  for (const Slot index : {0, 1}) {
    for (std::size_t row = 0; row < block.rows(); ++row) {
      const Influence on = influence(powers_[step - 1 - row / batch], rate_);
      kernels.combine(spare[row], index == 0 ? on.weight : on.velocity, delta[row], 0, delta[row], columns);
    }
    block.add_outer(engine_, spare, network_.first_weights(slot(index)));
  }
}

template <typename T>
double Learner<T>::add_gradient(const Block<T>& block, T* gradient) const {
  const typename Network<T>::Pass pass{block, 0, block.rows(), slot(0)};
  network_.project(block, slot(0));
  network_.forward(pass);
  const double loss = network_.backward(pass, {gradient, 1 / static_cast<T>(block.extent().batch_rows)});
  block.add_outer(engine_, network_.first_delta(), network_.first_weights(gradient));
  return loss;
}

/// One step of the update rule, for the parameters from this offset on.
template <typename T>
void Learner<T>::apply_rule(std::size_t from) {
  ++steps_;
  const bool adam = settings_.optimizer == Optimizer::adam;
  const AdamStep correction = adam ? adam_step(rate_, static_cast<double>(steps_)) : AdamStep();
  const auto apply = [&](std::size_t begin, std::size_t end, double decay) {
    const Update<T> update{slot(0) + begin, gradient_.data() + begin,
                           slot(1) + begin, adam ? slot(2) + begin : nullptr,
                           end - begin,     static_cast<T>(decay)};
    adam ? engine_.kernels.adam(update, correction)
         : engine_.kernels.momentum(update, rate_, settings_.momentum);
  };
  const std::size_t biases = network_.biases_offset();
  engine_.team.for_each_tile(pieces_of(biases - from, update_piece), 16 * (biases - from),
                             [&](std::size_t index) {
                               const std::size_t begin = from + index * update_piece;
                               apply(begin, std::min(begin + update_piece, biases), decay_);
                             });
  apply(biases, size(), 0);
}

// The scale goes in as two terms, because T alone may round it to 1.
template <typename T>
void Learner<T>::fold_scale() {
  if (scale_ == 1) return;
  const auto high = static_cast<T>(scale_);
  engine_.kernels.combine(slot(0), high, slot(0), scale_ - high, slot(0), network_.biases_offset());
  scale_ = 1;
}

template <typename T>
void Learner<T>::evaluate(const Block<T>& block, Score& sums) {
  const typename Network<T>::Pass pass{block, 0, block.rows(), slot(0)};
  network_.reserve(block.rows());
  network_.infer(pass);
  sums.loss += network_.loss(pass);
  for (std::size_t row = 0; row < block.rows(); ++row) {
    sums.error += network_.predicted(pass, row) != block.labels()[row];
  }
}

template <typename T>
double Learner<T>::squared_weights() const {
  const std::size_t biases = network_.biases_offset();
  const T* const parameters = slot(0);
  const double nan_if_biases_are_not_finite =
      0 * engine_.kernels.dot(parameters + biases, parameters + biases, size() - biases);
  return engine_.kernels.dot(parameters, parameters, biases) + nan_if_biases_are_not_finite;
}

template <typename T>
double Learner<T>::start_gradient(Slot into) {
  T* const gradient = slots_[into].zeroed(size());
  if (decay_ == 0) return 0;
  engine_.kernels.combine(gradient, decay_, slot(0), 0, gradient, network_.biases_offset());
  return decay_ / 2 * squared_weights();
}

template class Learner<float>;
template class Learner<double>;

}  // namespace backsweep::cpu
