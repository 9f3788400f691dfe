#pragma once

#include <utility>
#include <vector>

#include "backend/cpu/network.hpp"

namespace backsweep::cpu {

/// One trial: its vectors, and its optimizer's way through a block.
template <typename T>
class Learner {
 public:
  Learner(const Engine<T>& engine, const Dataset& data, const Settings& settings, std::size_t training_rows,
          const Blocking& blocking);

  void write(const State& state);
  State read() const;

  /// A stretch is `begin`, `learn` for its blocks in order, and `end`.
  void begin(double rate);
  static void learn(std::span<Learner> crew, std::span<const Block<T>> blocks);
  void end() { fold_scale(); }
  double take_loss() { return std::exchange(loss_sum_, 0); }

  /// How many of `learners`, from the first and at most `most`, can take the first layer side by side.
  static std::size_t crew_size(std::span<const Learner> learners, std::size_t most);

  /// Adds the block's summed loss and its mistakes.
  void evaluate(const Block<T>& block, Score& sums);
  double squared_weights() const;

  /// Adds the block's share of the mean loss's gradient to a vector, and returns its summed loss.
  double add_gradient(const Block<T>& block, T* gradient) const;
  /// Sets a slot to the gradient of (λ/2m) Σ w², and returns that penalty.
  double start_gradient(Slot into);

  T* slot(Slot index) const { return slots_[index].data(); }
  std::size_t size() const { return network_.size(); }

 private:
  enum class Method {
    in_place,          // plain SGD, blocked or a batch at a time
    blocked_momentum,  // also plain SGD whose decay is too strong for `in_place`
    by_gradient,       // a batch's whole gradient, then the update rule
  };

  static void learn_side_by_side(std::span<Learner> crew, const Block<T>& block);
  void learn_in_place(std::span<const Block<T>> blocks);
  void learn_by_panel(std::span<const Block<T>> blocks);
  void learn_by_gradient(const Block<T>& block);
  void step_in_place(const Block<T>& block);
  Destination<T> next_step(std::size_t rows);
  void learn_with_momentum(const Block<T>& block);
  void apply_rule(std::size_t from);
  void fold_scale();

  Engine<T> engine_;
  Settings settings_;
  Blocking blocking_;
  double decay_;  // λ/m
  Method method_;
  Network<T> network_;
  std::vector<Buffer<T>> slots_;
  Buffer<T> gradient_;  // zero between steps
  std::int64_t steps_ = 0;
  double loss_sum_ = 0;

  double rate_ = 0;
  double scale_ = 1;                // the true weights over those stored; 1 between stretches
  std::vector<Transition> powers_;  // A⁰ … Aˢ
  Buffer<T> scratch_;
};

}  // namespace backsweep::cpu
