// The leading principal shapes of curves that may have gaps, about each
// channel's centre, so that their mean is among them.
//
// Let a curve have the evidence (J, h) at a noise of 1, and let M be the mean
// J. Its scores s on the shapes P are a ridge regression, and it is completed
// as
//
//   v = P s + M^-1 (h - J P s).
//
// If all curves were read alike, v is the least-squares curve. The shapes are
// the principal axes of the v, under the metric M. They are found by subspace
// iteration, a few more in each round, so that a gap is filled by the large
// shapes before the small ones can take it for their own.
#ifndef EVOCURVE_OBSERVE_SHAPES_H
#define EVOCURVE_OBSERVE_SHAPES_H

#include <vector>

#include "observe/weights.h"

namespace evocurve {

class Shapes {
 public:
  // At `most` so many, each with a sum of squares over 1 in the layout's units.
  // The readings are in their own. Both must outlive it.
  Shapes(const Weights& weights, const Layout& layout, Index most);

  const Layout& layout() const { return layout_; }
  Index size() const { return count_; }
  // The knots at which k shapes cannot be trusted. That takes 2 k curves that
  // were read near the knot. A shape also says how two stretches of x vary
  // together, so as many must link the knot's stretch with any other that has
  // so many.
  std::vector<int> unshared(Index k) const;
  // The first k shapes, each a column at the size of its scores.
  Matrix departures(Index k) const;
  // What those leave of each reading, in its own units. They take k / N of any
  // noise at the knots, so what they leave there is scaled up to match.
  Vector residuals(Index k) const;

 private:
  // Curves in a row that were read at the same cells, with the same weights.
  struct Run {
    int first;
    int count;
    Band band;
  };

  // The curves on the first k shapes, a row for each. What is `left` is v - P
  // s, in the metric's white coordinates.
  struct Fit {
    Matrix scores;
    Matrix left;
  };

  void gather(const Weights& weights);
  Fit fit(Index k) const;

  const Readings& readings_;
  const Layout& layout_;
  std::vector<Stencil> stencils_;  // of each cell
  std::vector<Run> runs_;
  Band factor_;     // of M
  Vector readers_;  // how many curves were read near each knot
  Matrix pairs_;    // and how many in both of two stretches of x
  Matrix sums_;     // a row for each curve
  Matrix axes_;     // the shapes in the white coordinates, and a few to spare
  Vector squares_;
  Index count_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_SHAPES_H
