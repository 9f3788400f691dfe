#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "backsweep/results.hpp"

namespace backsweep::sweep {

/// The validation error that ends a sweep, if it has one. Safe to use from several threads.
class Goal {
 public:
  explicit Goal(std::optional<double> error) : error_(error) {}

  /// Whether a trial with this history has just reached it.
  bool is_met_by(std::span<const EpochRecord> history) const {
    return error_ && !history.empty() && history.back().validation &&
           history.back().validation->error <= *error_;
  }

  void mark_reached() { reached_ = true; }
  bool is_reached() const { return reached_; }

 private:
  std::optional<double> error_;
  std::atomic<bool> reached_ = false;
};

}  // namespace backsweep::sweep
