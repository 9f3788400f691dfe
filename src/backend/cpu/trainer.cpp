#include "backend/cpu/trainer.hpp"

#include <numeric>

#include "backend/cpu/feed.hpp"
#include "backend/cpu/learner.hpp"

namespace backsweep::cpu {
namespace {

template <typename T>
class PackTrainer final : public Trainer {
 public:
  PackTrainer(const Kernels<T>& kernels, const Team& team, const Dataset& data, const Pack& pack,
              const Blocking& blocking)
      : kernels_(kernels),
        team_(team),
        training_(kernels, team, data.features, data.labels, blocking),
        evaluation_(kernels, team, data.features, data.labels, Blocking::for_evaluation(blocking.sparse)) {
    for (const Settings& settings : pack.trials) {
      sizes_.push_back(static_cast<double>(layers_of(data, settings).back().end()));
    }
    // A trial that is more than one core's share would keep the others waiting, so they help with it.
    const double share = total_size() / static_cast<double>(team.size());
    for (std::size_t trial = 0; trial < sizes_.size(); ++trial) {
      learners_.emplace_back(Engine<T>{kernels, sizes_[trial] > share ? team : Team::alone()}, data,
                             pack.trials[trial], pack.training_rows, blocking);
    }
    const std::size_t most = size() / team.size();  // leaves a crew for every core
    for (std::span<Learner<T>> rest = learners_; !rest.empty(); rest = rest.subspan(crews_.back().size())) {
      crews_.push_back(rest.first(Learner<T>::crew_size(rest, most)));
      crew_sizes_.push_back(static_cast<double>(crews_.back().size() * rest.front().size()));
    }
  }

  void write(std::size_t trial, const State& state) override { learners_[trial].write(state); }
  State read(std::size_t trial) override { return learners_[trial].read(); }

  void train(std::span<const Row> rows, std::span<const double> rates) override {
    for (std::size_t trial = 0; trial < size(); ++trial) learners_[trial].begin(rates[trial]);
    training_.show(rows, crew_sizes_, [&](std::size_t crew, std::span<const Block<T>> blocks) {
      Learner<T>::learn(crews_[crew], blocks);
    });
    for (Learner<T>& learner : learners_) learner.end();
  }

  std::vector<TrainingProgress> take_progress() override {
    std::vector<TrainingProgress> progress(size());
    for (std::size_t trial = 0; trial < size(); ++trial)
      progress[trial].loss_sum = learners_[trial].take_loss();
    return progress;
  }

  std::vector<Evaluation> evaluate(std::span<const Row> rows) override {
    std::vector<Evaluation> results(size());
    evaluation_.show(rows, sizes_, [&](std::size_t trial, std::span<const Block<T>> blocks) {
      for (const Block<T>& block : blocks) learners_[trial].evaluate(block, results[trial].score);
    });
    for_each_trial([&](std::size_t trial, Learner<T>& learner) {
      results[trial].score.loss /= static_cast<double>(rows.size());
      results[trial].score.error /= static_cast<double>(rows.size());
      results[trial].squared_weights = learner.squared_weights();
    });
    return results;
  }

  std::vector<double> gradient(std::span<const Row> rows, Slot into,
                               std::span<const std::uint8_t> wanted) override {
    std::vector<double> costs(size());
    for_each_trial([&](std::size_t trial, Learner<T>& learner) {
      if (wanted[trial] != 0) costs[trial] = learner.start_gradient(into);
    });
    training_.show(rows, sizes_, [&](std::size_t trial, std::span<const Block<T>> blocks) {
      if (wanted[trial] == 0) return;
      const Learner<T>& learner = learners_[trial];
      for (const Block<T>& block : blocks) {
        costs[trial] += learner.add_gradient(block, learner.slot(into)) / static_cast<double>(rows.size());
      }
    });
    return costs;
  }

  std::vector<double> dot(Slot left, Slot right) override {
    std::vector<double> products(size());
    for_each_trial([&](std::size_t trial, const Learner<T>& learner) {
      products[trial] = kernels_.dot(learner.slot(left), learner.slot(right), learner.size());
    });
    return products;
  }

  void combine(Slot into, Term first, Term second) override {
    for_each_trial([&](std::size_t trial, const Learner<T>& learner) {
      const auto a = static_cast<T>(first.factors[trial]);
      const auto b = static_cast<T>(second.factors[trial]);
      if (a == 0 && b == 0) return std::fill(learner.slot(into), learner.slot(into) + learner.size(), T());
      // A term with no factor reads the other's slot, since its own may hold NaN.
      kernels_.combine(learner.slot(into), a, learner.slot(a == 0 ? second.slot : first.slot), b,
                       learner.slot(b == 0 ? first.slot : second.slot), learner.size());
    });
  }

 private:
  std::size_t size() const { return learners_.size(); }
  double total_size() const { return std::reduce(sizes_.begin(), sizes_.end()); }

  /// For passes over the trials' vectors, which memory bounds.
  template <typename Pass>
  void for_each_trial(const Pass& pass) {
    const FlushSubnormals flush;
    const Team::Seat seat(team_);
    team_.for_each(size(), 4 * total_size(), [&](std::size_t trial) { pass(trial, learners_[trial]); });
  }

  const Kernels<T>& kernels_;
  const Team& team_;
  Feed<T> training_;
  Feed<T> evaluation_;
  std::vector<Learner<T>> learners_;
  std::vector<std::span<Learner<T>>> crews_;
  std::vector<double> sizes_;  // in parameters
  std::vector<double> crew_sizes_;
};

}  // namespace

template <typename T>
std::unique_ptr<Trainer> make_trainer(const Kernels<T>& kernels, const Team& team, const Dataset& data,
                                      const Pack& pack, const Blocking& blocking) {
  return std::make_unique<PackTrainer<T>>(kernels, team, data, pack, blocking);
}

template std::unique_ptr<Trainer> make_trainer(const Kernels<float>&, const Team&, const Dataset&,
                                               const Pack&, const Blocking&);
template std::unique_ptr<Trainer> make_trainer(const Kernels<double>&, const Team&, const Dataset&,
                                               const Pack&, const Blocking&);

}  // namespace backsweep::cpu
