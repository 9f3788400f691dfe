#include "sweep/meter.hpp"

#include <algorithm>

namespace backsweep::sweep {

void Meter::Lane::turn_to(Activity activity) {
  meter_.count(activity, 1);
  meter_.count(activity_, -1);
  activity_ = activity;
}

void Meter::count(Activity activity, int lanes) {
  const std::lock_guard lock(mutex_);
  const double now = launched_.seconds();
  for (std::size_t index = lanes_.size(); index-- > 0;) {
    if (lanes_[index] == 0) continue;
    seconds_[index] += now - counted_until_;
    break;
  }
  counted_until_ = now;
  lanes_[static_cast<std::size_t>(activity)] += lanes;
}

void Meter::expect(double work_left) {
  const std::lock_guard lock(mutex_);
  work_left_ = work_left;
}

void Meter::advance(double work, double samples) {
  const std::lock_guard lock(mutex_);
  work_done_ += work;
  work_left_ = std::max(work_left_ - work, 0.0);
  samples_ += samples;
}

void Meter::forgo(double work) {
  const std::lock_guard lock(mutex_);
  work_left_ = std::max(work_left_ - work, 0.0);
}

void Meter::end_search() {
  const std::lock_guard lock(mutex_);
  if (!search_ended_) search_ended_ = launched_.seconds();
}

Progress Meter::progress() {
  const Timings so_far = timings();
  const std::lock_guard lock(mutex_);
  Progress progress;
  if (work_done_ > 0) {
    progress.fraction = work_done_ / (work_done_ + work_left_);
    progress.seconds_left = (so_far.setup + so_far.training + so_far.evaluation) * work_left_ / work_done_;
  }
  return progress;
}

Timings Meter::timings() {
  count(Activity::setup, 0);
  const std::lock_guard lock(mutex_);
  const auto [setup, evaluation, training] = seconds_;
  const double total = launched_.seconds();
  return {loading_, setup, training, evaluation, total, samples_, search_ended_.value_or(total) - loading_};
}

}  // namespace backsweep::sweep
