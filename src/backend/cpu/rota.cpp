#include "backend/cpu/rota.hpp"

#include <algorithm>
#include <utility>

namespace backsweep::cpu {

void Rota::start(const Course& course, std::span<const double> costs) {
  course_ = course;
  readers_.resize(costs.size());
  for (std::size_t trial = 0; trial < costs.size(); ++trial) {
    readers_[trial] = {.cost = costs[trial], .thread = readers_[trial].thread};
  }
  chores_left_.clear();
  for (std::size_t first = 0; first < course.chores; first += course.window_chores) {
    chores_left_.push_back(course.is_laid_out ? 0 : std::min(course.window_chores, course.chores - first));
  }
  next_chore_ = course.is_laid_out ? course.chores : 0;
}

// A thread prefers its own trials, then laying out, and only then another's trial, whose weights must move.
// Of several trials it takes the one with the most work left, so that they all end together.
std::optional<Rota::Turn> Rota::take(std::thread::id thread) {
  const auto is_own = [&](const Reader& reader) {
    return reader.thread == thread || reader.thread == std::thread::id();
  };
  const auto claim = [&](const Reader& reader) {
    return std::pair(is_own(reader), reader.cost * static_cast<double>(chores_left_.size() - reader.window));
  };
  Reader* best = nullptr;
  for (Reader& reader : readers_) {
    if (may_read(reader) && (best == nullptr || claim(reader) > claim(*best))) best = &reader;
  }
  if ((best == nullptr || !is_own(*best)) && may_lay_out()) {
    const std::size_t chore = next_chore_++;
    return Turn{Turn::Kind::lay_out, chore / course_.window_chores, chore % course_.window_chores};
  }
  if (best == nullptr) return std::nullopt;
  best->busy = true;
  best->thread = thread;
  return Turn{Turn::Kind::read, best->window, static_cast<std::size_t>(best - readers_.data())};
}

void Rota::finish(const Turn& turn) {
  if (turn.kind == Turn::Kind::lay_out) {
    --chores_left_[turn.window];
  } else {
    readers_[turn.index].busy = false;
    ++readers_[turn.index].window;
  }
}

bool Rota::has_turn() const {
  return std::ranges::any_of(readers_, [&](const Reader& reader) { return may_read(reader); }) ||
         may_lay_out();
}

bool Rota::may_read(const Reader& reader) const {
  return !reader.busy && reader.window < chores_left_.size() && chores_left_[reader.window] == 0;
}

bool Rota::may_lay_out() const {
  const std::size_t window = next_chore_ / course_.window_chores;
  const auto leaves_room = [&](const Reader& reader) { return window < reader.window + course_.room; };
  return next_chore_ < course_.chores && std::ranges::all_of(readers_, leaves_room);
}

}  // namespace backsweep::cpu
