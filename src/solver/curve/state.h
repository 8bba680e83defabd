// The small vectors and matrices of a Kalman filter, for eight series at once.
#ifndef EVOCURVE_SOLVER_CURVE_STATE_H
#define EVOCURVE_SOLVER_CURVE_STATE_H

#include <array>
#include <cmath>
#include <cstddef>

#include "linalg/lanes.h"

namespace evocurve {

template <std::size_t D>
using StateOf = std::array<Lanes, D>;
// Always symmetric.
template <std::size_t D>
using SquareOf = std::array<StateOf<D>, D>;

// Phi(t) = exp(t F) with F = shift - I, for states of up to four numbers. Its
// entry (i, j) is exp(-t) t^(j - i) / (j - i)! for j >= i.
struct Propagator {
  std::array<double, 4> band{};  // the entries 0 to 3 places above the diagonal
  double t;

  explicit Propagator(double scaled_gap) : t(scaled_gap) {
    band[0] = t < 90 ? std::exp(-t) : 0;
    for (int i = 1; i < 4; ++i) band[i] = band[i - 1] * t / i;
  }

  // Phi z.
  template <class Value, std::size_t D>
  EVOCURVE_INLINE std::array<Value, D> forward(
      const std::array<Value, D>& z) const {
    std::array<Value, D> result;
    EVOCURVE_UNROLL
    for (std::size_t i = 0; i < D; ++i) {
      result[i] = band[0] * z[i];
      EVOCURVE_UNROLL
      for (std::size_t j = i + 1; j < D; ++j) result[i] += band[j - i] * z[j];
    }
    return result;
  }

  // Phi' z.
  template <class Value, std::size_t D>
  EVOCURVE_INLINE std::array<Value, D> backward(
      const std::array<Value, D>& z) const {
    return reversed(forward(reversed(z)));
  }

 private:
  template <class Value, std::size_t D>
  EVOCURVE_INLINE static std::array<Value, D> reversed(
      const std::array<Value, D>& z) {
    std::array<Value, D> result;
    EVOCURVE_UNROLL
    for (std::size_t i = 0; i < D; ++i) result[i] = z[D - 1 - i];
    return result;
  }
};

template <class Value, std::size_t D>
EVOCURVE_INLINE Lanes dot(const std::array<Value, D>& a, const StateOf<D>& b) {
  Lanes total = a[0] * b[0];
  EVOCURVE_UNROLL
  for (std::size_t i = 1; i < D; ++i) total += a[i] * b[i];
  return total;
}

template <class Value, std::size_t D>
EVOCURVE_INLINE StateOf<D> times(const SquareOf<D>& matrix,
                                 const std::array<Value, D>& z) {
  StateOf<D> result;
  EVOCURVE_UNROLL
  for (std::size_t i = 0; i < D; ++i) result[i] = dot(z, matrix[i]);
  return result;
}

template <std::size_t D>
EVOCURVE_INLINE void add_multiple(const Lanes& factor, const StateOf<D>& z,
                                  StateOf<D>& total) {
  EVOCURVE_UNROLL
  for (std::size_t i = 0; i < D; ++i) total[i] += factor * z[i];
}

// A * matrix * A', where map(z) is A z.
template <std::size_t D, class Map>
EVOCURVE_INLINE SquareOf<D> carry(const SquareOf<D>& matrix, const Map& map) {
  SquareOf<D> half;
  EVOCURVE_UNROLL
  for (std::size_t i = 0; i < D; ++i) {
    const StateOf<D> column = map(matrix[i]);
    EVOCURVE_UNROLL
    for (std::size_t j = 0; j < D; ++j) half[j][i] = column[j];
  }
  SquareOf<D> result;
  EVOCURVE_UNROLL
  for (std::size_t i = 0; i < D; ++i) {
    const StateOf<D> column = map(half[i]);
    EVOCURVE_UNROLL
    for (std::size_t j = i; j < D; ++j) result[i][j] = result[j][i] = column[j];
  }
  return result;
}

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_CURVE_STATE_H
