#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "backsweep/monitor.hpp"
#include "sweep/records.hpp"
#include "util/machine.hpp"

namespace backsweep::sweep {

/// Where a launch's time went, and how much is left. Work is counted in the devices' estimated seconds, and
/// turned into time by the pace so far. Safe to use from several threads.
class Meter {
 public:
  enum class Activity { setup, evaluation, training };

  /// A busy lane. It counts as setting up, unless it is inside `during`.
  class Lane {
   public:
    explicit Lane(Meter& meter) : meter_(meter) { meter_.count(activity_, 1); }
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;
    ~Lane() { meter_.count(activity_, -1); }

    auto during(Activity activity, const auto& work) {
      turn_to(activity);
      auto result = work();
      turn_to(Activity::setup);
      return result;
    }

   private:
    void turn_to(Activity activity);

    Meter& meter_;
    Activity activity_ = Activity::setup;
  };

  /// `launched` has run since before the data was loaded. A moment counts as the last of the activities that
  /// any lane is at, since one lane can keep a whole device busy.
  Meter(Stopwatch launched, double loading_seconds) : launched_(launched), loading_(loading_seconds) {}

  void expect(double work_left);
  void advance(double work, double samples = 0);
  /// Work that was expected, and is not needed after all.
  void forgo(double work);
  /// Only the first call counts.
  void end_search();

  /// Sets `fraction` and `seconds_left`, for this launch's work.
  Progress progress();
  Timings timings();

 private:
  void count(Activity activity, int lanes);

  std::mutex mutex_;
  Stopwatch launched_;
  double loading_;
  std::optional<double> search_ended_;
  double counted_until_ = 0;
  std::array<int, 3> lanes_{};       ///< by activity
  std::array<double, 3> seconds_{};  ///< likewise
  double work_done_ = 0;
  double work_left_ = 0;
  double samples_ = 0;
};

}  // namespace backsweep::sweep
