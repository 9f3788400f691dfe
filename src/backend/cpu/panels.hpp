#pragma once

#include "backend/cpu/products.hpp"

namespace backsweep::cpu {

/// One of `Panels`, with the engine for work on it.
template <typename T>
struct Panel {
  const Engine<T>& engine;
  View<T> weights;
  std::size_t left;  ///< its first column
  std::size_t columns;
};

/// A `rows` × `columns` matrix, as panels of `width` columns stored one after another. A panel's row fits in
/// registers, and a thread's panels share no cache line with another's.
template <typename T>
struct Panels {
  T* data;
  std::size_t rows;
  std::size_t width;
  std::size_t columns;  ///< padded

  std::size_t count() const { return pieces_of(columns, width); }

  template <typename Visit>
  [[gnu::always_inline]] void for_each(const Engine<T>& engine, std::size_t operations,
                                       const Visit& visit) const {
    if (columns <= width) return visit(Panel<T>{engine, {data, width}, 0, columns});
    const Engine<T> inner{engine.kernels, count() < engine.team.size() ? engine.team : Team::alone()};
    engine.team.for_each_tile(count(), operations, [&](std::size_t index) {
      const std::size_t left = index * width;
      visit(Panel<T>{inner, {data + left * rows, width}, left, std::min(width, columns - left)});
    });
  }

  /// Those of an update and the next projection, for this many inputs each. With a panel for every core, each
  /// keeps its own, and sharing pays three times as soon.
  std::size_t fused_operations(const Team& team, std::size_t inputs) const {
    return (team.size() <= count() ? 6 : 2) * inputs * columns;
  }
};

}  // namespace backsweep::cpu
