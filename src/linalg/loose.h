// Lanes read from and written to ordinary matrices, whose columns Eigen aligns
// to less than a Lanes and does not pad.
#ifndef EVOCURVE_LINALG_LOOSE_H
#define EVOCURVE_LINALG_LOOSE_H

#include "linalg/dense.h"

namespace evocurve {

// A struct, since clang ignores a lower alignment on an alias.
struct __attribute__((packed, may_alias)) LooseQuad {
  Lanes::Quad value;
};

// `count` values that lie `step` apart, and then zeros. Built in registers: a
// vector read back from single stores would stall.
EVOCURVE_INLINE Lanes load(const double* values, Index step, Index count) {
  if (step == 1 && count == kLanes) {
    const auto* quads = reinterpret_cast<const LooseQuad*>(values);
    return {Lanes::Quad{quads[0].value}, Lanes::Quad{quads[1].value}};
  }
  const auto at = [&](Index i) EVOCURVE_INLINED {
    return i < count ? values[i * step] : 0.0;
  };
  if (count <= 4)
    return {Lanes::Quad{at(0), at(1), at(2), at(3)}, Lanes::Quad{}};
  const Lanes::Quad low = {at(0), at(1), at(2), at(3)};
  return {low, Lanes::Quad{at(4), at(5), at(6), at(7)}};
}

EVOCURVE_INLINE void store(const Lanes& lanes, double* values, Index count) {
  auto* quads = reinterpret_cast<LooseQuad*>(values);
  if (count >= 4) quads[0].value = lanes.low;
  if (count == kLanes) {
    quads[1].value = lanes.high;
    return;
  }
  const Lanes::Quad rest = count >= 4 ? lanes.high : lanes.low;
  if (count % 4 > 0) values[count / 4 * 4] = rest[0];
  if (count % 4 > 1) values[count / 4 * 4 + 1] = rest[1];
  if (count % 4 > 2) values[count / 4 * 4 + 2] = rest[2];
}

// Calls work(first, count) on runs of eight that cover `size` values, and on
// the rest.
template <class Work>
EVOCURVE_INLINE void each_run(Index size, const Work& work) {
  Index first = 0;
  for (; first + kLanes <= size; first += kLanes) work(first, kLanes);
  if (first < size) work(first, size - first);
}

EVOCURVE_INLINE double dot(const double* a, const double* b, Index size) {
  Lanes total{};
  each_run(size, [&](Index first, Index count) EVOCURVE_INLINED {
    total += load(a + first, 1, count) * load(b + first, 1, count);
  });
  return sum(total);
}

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_LOOSE_H
