// Curves as a search for their tree sees them. With the kernel held, one
// rotation turns them into independent modes. Mode j at tip i is
//
//   z_ij = h_ij + N(0, v_ij),   Cov(h_ij, h_kj) = signal_j k_T(i, k).
//
// Messages follow solver/message.h, with eight modes in each panel.
#ifndef EVOCURVE_INFER_MODES_H
#define EVOCURVE_INFER_MODES_H

#include <memory>
#include <vector>

#include "linalg/lanes.h"
#include "model/process.h"

namespace evocurve {

// What some of the data say about one node. A message from below is their
// likelihood. One from above is the node's distribution given them, and has a
// loading of 1, or of 0 while nothing is known.
struct Message {
  std::vector<Lanes> mean;
  std::vector<Lanes> variance;
  double loading = 0;
  double loglik = 0;  // of the contrasts that were split off on the way

  // A message that says nothing.
  explicit Message(int panels)
      : mean(panels, Lanes::all(0)), variance(panels, Lanes::all(1)) {}
};

// A message at the far end of a branch, without the cost of writing it out.
struct Arm {
  const Message& message;
  double decay;     // multiplies its mean, and squared its variance
  double exposure;  // times the signal, adds to its variance
  double loading;
};

// The first derivative of the log-likelihood, and the Fisher information.
struct Slope {
  double gradient = 0;
  double information = 0;
};

// Lanes past the last mode have a signal of 0, and at each tip a mean of 0 and
// a variance of 1. Log-likelihoods lack a constant that depends only on the
// numbers of tips and modes.
struct Modes {
  std::vector<Message> tips;
  std::vector<Lanes> signal;
  std::shared_ptr<const Process> process;
  double mu = 1;
  // Whether the root has a flat prior, which for Brownian motion is REML with a
  // mean curve. Otherwise the mean is zero.
  bool flat_root = false;
  // Of each mode's log-likelihood, or empty if all are 1.
  std::vector<Lanes> weight = {};

  int panels() const { return static_cast<int>(signal.size()); }
  // Whether the likelihood is the same wherever the root is.
  bool reversible() const {
    return flat_root || process->at_root().variance > 0;
  }

  // The message from above at the root.
  Message origin() const;
  // A message from below, moved up a branch, and one from above, moved down.
  Arm up(const Message& message, double length) const;
  Arm down(const Message& message, double length) const;

  void join(const Arm& first, const Arm& second, Message& result) const;
  // What the meeting of three arms adds to their messages' log-likelihoods.
  // It is minus infinity where the covariance is singular.
  double meet(const Arm& first, const Arm& second, const Arm& third) const;
  // With respect to the length of the branch between two messages.
  Slope slope(const Message& below, const Message& above, double length) const;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MODES_H
