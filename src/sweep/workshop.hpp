#pragma once

#include <atomic>
#include <optional>

#include "sweep/goal.hpp"
#include "sweep/ledger.hpp"
#include "sweep/meter.hpp"
#include "sweep/shelf.hpp"

namespace backsweep::sweep {

/// What all the lanes of a launch share.
struct Workshop {
  const Dataset& data;
  Ledger ledger;
  Shelf shelf;
  Meter meter;
  Goal goal;
  /// How often a pack puts its trials on the shelf, and the shelf goes to disk. Empty with no folder.
  std::optional<double> snapshot_seconds;
  std::atomic<bool> stopping = false;

  /// Whether a trial with this history has just reached the goal, and so ended the search.
  bool check_goal(std::span<const EpochRecord> history) {
    if (!goal.is_met_by(history)) return false;
    goal.mark_reached();
    meter.end_search();
    return true;
  }

  /// A trial's last checkpoint is kept until its result is safe.
  void commit(bool always = false, bool complete = false) {
    for (const std::string& id : ledger.commit({meter.timings(), complete}, always)) shelf.drop(id);
  }
};

}  // namespace backsweep::sweep
