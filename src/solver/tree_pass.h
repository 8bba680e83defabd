// Pruning: the Pass of series.h for V = signal * K + nugget * I on a tree.
// Whitening turns the data into independent contrasts on the way to the root,
// and each pass away from the root is the transpose of one towards it.
#ifndef EVOCURVE_SOLVER_TREE_PASS_H
#define EVOCURVE_SOLVER_TREE_PASS_H

#include <array>
#include <cstddef>

#include "solver/series.h"
#include "solver/tree_plan.h"

namespace evocurve {

class TreePass {
 public:
  explicit TreePass(const TreePlan& plan)
      : plan_(plan),
        gain_(plan.rows()),
        precision_(plan.rows()),
        slot_(std::size_t{kDirections} * plan.slots()),
        second_slot_(plan.slots()),
        below_(plan.size()),
        second_below_(plan.size()) {}

  // If set, factor() takes each row's nugget from here.
  const Lanes* row_nuggets = nullptr;

  int size() const { return plan_.rows(); }
  const Lanes* precision() const { return precision_.data(); }

  EVOCURVE_INLINE Lanes factor(const Lanes& signal, const Lanes& nugget) {
    signal_ = signal;
    LogProduct determinant;
    const auto invert = [&](int join, const Lanes& variance) EVOCURVE_INLINED {
      determinant.multiply(variance);
      return precision_[join] = 1 / variance;
    };
    towards_root([&](const Step& step, int index) EVOCURVE_INLINED {
      const Lanes foot = step.row == kNone        ? slot_[step.depth]
                         : row_nuggets != nullptr ? row_nuggets[step.row]
                                                  : nugget;
      const Lanes own = foot + exposure(step) * signal;
      Lanes& joined = slot_[step.depth - 1];
      below_[index] = foot;
      if (step.join == kNone) {
        joined = own;
        return;
      }
      const Lanes precision =
          invert(step.join, step.junction.contrast_variance(joined, own));
      gain_[step.join] = Gain::of(step.junction, joined, own, precision);
      joined = joined_variance(joined, own, precision);
    });
    invert(0, slot_[0]);
    return determinant.log();
  }

  template <std::size_t Count, class Visit>
  EVOCURVE_INLINE void whiten(const std::array<const Lanes*, Count>& ys,
                              const Visit& visit) {
    static_assert(Count <= kDirections);
    std::array<Lanes, Count> e;
    towards_root([&](const Step& step, int /*index*/) EVOCURVE_INLINED {
      Lanes* joined = slot_.data() + Count * (step.depth - 1);
      EVOCURVE_UNROLL
      for (std::size_t k = 0; k < Count; ++k) {
        const Lanes own =
            step.row != kNone ? ys[k][step.row] : joined[Count + k];
        if (step.join == kNone) {
          joined[k] = own;
        } else {
          e[k] = step.junction.contrast(joined[k], own);
          joined[k] = gain_[step.join].mean(joined[k], own);
        }
      }
      if (step.join != kNone) visit(step.join, e);
    });
    EVOCURVE_UNROLL
    for (std::size_t k = 0; k < Count; ++k) e[k] = slot_[k];
    visit(0, e);
  }

  EVOCURVE_INLINE void solve(const Lanes* e, Lanes* alpha) {
    distribute(e, [&](const Step& step, int /*index*/, const Lanes& share)
                      EVOCURVE_INLINED {
                        if (step.row != kNone) alpha[step.row] = share;
                      });
  }

  // Calls visit(step, index, square, product) at every step, for the whitened
  // `e`: the square of its share, and the product of that with h(parent) /
  // signal.
  template <class Visit>
  EVOCURVE_INLINE void share_products(const Lanes* e, const Visit& visit) {
    second_slot_[0] = Lanes{};
    distribute(e, [&](const Step& step, int index,
                      const Lanes& share) EVOCURVE_INLINED {
      const Lanes& above = second_slot_[step.depth - 1];
      visit(step, index, share * share, share * above);
      second_slot_[step.depth] = step.branch.decay * above +
                                 (step.branch.variance * step.loading) * share;
    });
  }

  // alpha' D alpha in each direction, for alpha = V^-1 y and the whitened `e`.
  EVOCURVE_INLINE Directed energies(const Lanes* e) {
    Directed energy{};
    share_products(e, [&](const Step& step, int /*index*/, const Lanes& square,
                          const Lanes& product) EVOCURVE_INLINED {
      add_branch(step, square, product, energy);
    });
    return energy;
  }

  // The conditional mean of h at every step, given the whitened `e`.
  EVOCURVE_INLINE void smooth(const Lanes* e, Lanes* mean) {
    second_slot_[0] = Lanes{};
    distribute(e, [&](const Step& step, int index,
                      const Lanes& share) EVOCURVE_INLINED {
      mean[index] = second_slot_[step.depth] =
          step.branch.decay * second_slot_[step.depth - 1] +
          (step.branch.variance * step.loading) * (signal_ * share);
    });
  }

  // Given the data and its parent, a step's h is pull * h(parent) plus a known
  // part plus N(0, variance). Valid from factor() until the next apply().
  struct Conditional {
    Lanes pull;
    Lanes variance;
  };
  EVOCURVE_INLINE Conditional given_parent(int index) const {
    const Step& step = plan_.steps()[index];
    Lanes free = Lanes::all(1);
    if (step.informs) {
      free = below_[index] / (below_[index] + exposure(step) * signal_ + kTiny);
    }
    return {step.branch.decay * free, step.branch.variance * (signal_ * free)};
  }

  // The conditional variance of h at every step.
  EVOCURVE_INLINE void smooth_variance(Lanes* variance) {
    slot_[0] = Lanes{};
    for (int index = 0; index < plan_.size(); ++index) {
      const int depth = plan_.steps()[index].depth;
      const Conditional h = given_parent(index);
      variance[index] = slot_[depth] =
          h.pull * h.pull * slot_[depth - 1] + h.variance;
    }
  }

  // Calls visit(step, index, K alpha, dK alpha) at every step. Needs no
  // factorisation.
  template <class Visit>
  EVOCURVE_INLINE void apply_everywhere(const Lanes* alpha,
                                        const Visit& visit) {
    towards_root([&](const Step& step, int index) EVOCURVE_INLINED {
      const bool leaf = step.row != kNone;
      const Lanes total = leaf ? alpha[step.row] : slot_[step.depth];
      const Lanes slope = leaf ? Lanes{} : second_slot_[step.depth];
      below_[index] = total;
      second_below_[index] = slope;
      const Lanes passed = step.branch.decay * total;
      const Lanes passed_slope =
          step.branch.decay * slope + step.branch.decay_slope * total;
      const int above = step.depth - 1;
      const bool first = step.join == kNone;
      slot_[above] = first ? passed : slot_[above] + passed;
      second_slot_[above] =
          first ? passed_slope : second_slot_[above] + passed_slope;
    });
    slot_[0] = second_slot_[0] = Lanes{};
    for (int index = 0; index < plan_.size(); ++index) {
      const Step& step = plan_.steps()[index];
      const Transition& branch = step.branch;
      const Lanes above = slot_[step.depth - 1];
      Lanes value = branch.decay * above;
      Lanes slope = branch.decay * second_slot_[step.depth - 1] +
                    branch.decay_slope * above;
      if (step.informs) {
        value += branch.variance * below_[index];
        slope += branch.variance * second_below_[index] +
                 branch.variance_slope * below_[index];
      }
      visit(step, index, slot_[step.depth] = value,
            second_slot_[step.depth] = slope);
    }
  }

  EVOCURVE_INLINE void apply(const Lanes* alpha, Lanes* c, Lanes* dc) {
    apply_everywhere(alpha,
                     [&](const Step& step, int /*index*/, const Lanes& value,
                         const Lanes& slope) EVOCURVE_INLINED {
                       if (step.row == kNone) return;
                       c[step.row] = value;
                       dc[step.row] = slope;
                     });
  }

  // Calls visit(step, index, variance, covariance) at every step that informs:
  // the variance of its share (see distribute), which at a leaf is the
  // diagonal of V^-1, and the covariance of that share with h(parent) / signal.
  template <class Visit>
  EVOCURVE_INLINE void share_moments(const Visit& visit) {
    slot_[0] = precision_[0];
    second_slot_[0] = Lanes{};
    for (int index = 0; index < plan_.size(); ++index) {
      const Step& step = plan_.steps()[index];
      if (!step.informs) continue;
      Lanes variance = slot_[step.depth - 1];
      Lanes covariance = second_slot_[step.depth - 1];
      if (step.join != kNone) {
        const Gain& gain = gain_[step.join];
        const Junction& junction = step.junction;
        const Lanes& precision = precision_[step.join];
        slot_[step.depth - 1] = gain.first * gain.first * variance +
                                (junction.second * junction.second) * precision;
        second_slot_[step.depth - 1] = gain.first * covariance;
        variance = gain.second * gain.second * variance +
                   (junction.first * junction.first) * precision;
        covariance = gain.second * covariance;
      }
      visit(step, index, variance, covariance);
      slot_[step.depth] = variance;
      second_slot_[step.depth] =
          step.branch.decay * covariance +
          (step.branch.variance * step.loading) * variance;
    }
  }

  EVOCURVE_INLINE Directed traces() {
    Directed trace{};
    share_moments([&](const Step& step, int /*index*/, const Lanes& variance,
                      const Lanes& covariance) EVOCURVE_INLINED {
      add_branch(step, variance, covariance, trace);
    });
    return trace;
  }

 private:
  // How much of the signal a message gains in variance along its branch.
  EVOCURVE_INLINE static double exposure(const Step& step) {
    return step.loading * step.loading * step.branch.variance;
  }

  // A branch's term in a quadratic form, or in its expectation, from the square
  // of its share and the product of that with h(parent) / signal.
  EVOCURVE_INLINE static void add_branch(const Step& step, const Lanes& square,
                                         const Lanes& product,
                                         Directed& total) {
    total[kSignal] += exposure(step) * square;
    total[kScale] +=
        (step.loading * step.loading * step.branch.variance_slope) * square +
        (2 * step.loading * step.branch.decay_slope) * product;
    if (step.row != kNone) total[kNugget] += square;
  }

  // Calls visit(step, index) at every step that informs, children first.
  template <class Visit>
  EVOCURVE_INLINE void towards_root(const Visit& visit) const {
    const Step* steps = plan_.steps().data();
    for (int index = plan_.size() - 1; index >= 0; --index) {
      if (steps[index].informs) visit(steps[index], index);
    }
  }

  // The transpose of whiten(). Calls visit(step, index, share) at every step,
  // where share is the derivative of y' V^-1 y / 2 with respect to the step's
  // message: alpha at a leaf, and zero where there is no message.
  template <class Visit>
  EVOCURVE_INLINE void distribute(const Lanes* e, const Visit& visit) {
    slot_[0] = e[0] * precision_[0];
    for (int index = 0; index < plan_.size(); ++index) {
      const Step& step = plan_.steps()[index];
      Lanes& joined = slot_[step.depth - 1];
      Lanes share = step.informs ? joined : Lanes{};
      if (step.join != kNone) {
        const Gain& gain = gain_[step.join];
        const Lanes weighted = e[step.join] * precision_[step.join];
        joined = gain.first * share + step.junction.second * weighted;
        share = gain.second * share - step.junction.first * weighted;
      }
      visit(step, index, slot_[step.depth] = share);
    }
  }

  const TreePlan& plan_;
  Lanes signal_{};
  Array<Gain> gain_;  // for each join
  Buffer precision_;  // for each join
  Buffer slot_;       // for each depth
  Buffer second_slot_;
  Buffer below_;  // for each step, what a pass brought up to it
  Buffer second_below_;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_TREE_PASS_H
