// A Kalman filter along x: the Pass of series.h for V = signal * M + nugget * I
// when the kernel is Markov, with a state of D numbers.
//
// For x >= x', c = first entry of Phi(t) p, where p holds the coefficients of
// the MarkovForm, t = rate (x - x') / lambda, and Phi is in state.h. The filter
// carries the covariance R that the data so far explain, rather than what they
// leave, so it needs no process noise and inverts no matrix.
#ifndef EVOCURVE_SOLVER_CURVE_CURVE_PASS_H
#define EVOCURVE_SOLVER_CURVE_CURVE_PASS_H

#include <array>
#include <cmath>
#include <vector>

#include "solver/curve/state.h"
#include "solver/series.h"

namespace evocurve {

// What all series share.
struct CurvePlan {
  MarkovForm form;
  Vector amplitude;
  // gap[k] leads to point k from the one before. The first and the last, which
  // leads on from the end, are infinite in effect.
  std::vector<Propagator> gap;
};

template <std::size_t D>
class CurvePass {
 public:
  using State = StateOf<D>;
  using Square = SquareOf<D>;

  explicit CurvePass(const CurvePlan& plan)
      : plan_(plan), gain_(size()), explained_(size()), precision_(size()) {
    for (std::size_t i = 0; i < D; ++i) p_[i] = plan.form.coefficients[i];
  }

  int size() const { return static_cast<int>(plan_.amplitude.size()); }
  const Lanes* precision() const { return precision_.data(); }
  const std::array<double, D>& coefficients() const { return p_; }
  // R just after point k.
  const Square& explained(int k) const { return explained_[k]; }

  EVOCURVE_INLINE Lanes factor(const Lanes& signal, const Lanes& nugget) {
    signal_ = signal;
    LogProduct determinant;
    Square r{};
    for (int k = 0; k < size(); ++k) {
      const double a = plan_.amplitude[k];
      r = carry(r, [&](const State& z)
                       EVOCURVE_INLINED { return plan_.gap[k].forward(z); });
      State c;
      EVOCURVE_UNROLL
      for (std::size_t i = 0; i < D; ++i) c[i] = a * (p_[i] * signal - r[i][0]);
      const Lanes variance = a * c[0] + nugget;
      determinant.multiply(variance);
      precision_[k] = 1 / variance;
      EVOCURVE_UNROLL
      for (std::size_t i = 0; i < D; ++i) {
        gain_[k][i] = c[i] * precision_[k];
        add_multiple(gain_[k][i], c, r[i]);
      }
      explained_[k] = r;
    }
    return determinant.log();
  }

  // After factor(): whether rounding has swamped a conditional variance.
  bool singular() const {
    for (int k = 0; k < size(); ++k) {
      const Lanes ratio =
          std::pow(plan_.amplitude[k], 2) * signal_ * precision_[k];
      for (int lane = 0; lane < kLanes; ++lane) {
        if (ratio[lane] < 0 || beyond_precision(0.1, ratio[lane])) return true;
      }
    }
    return false;
  }

  // Moves the filtered state `m` on to point k, and returns the innovation.
  EVOCURVE_INLINE Lanes advance(int k, const Lanes& y, State& m) const {
    m = plan_.gap[k].forward(m);
    const Lanes e = y - plan_.amplitude[k] * m[0];
    add_multiple(e, gain_[k], m);
    return e;
  }

  template <std::size_t Count, class Visit>
  EVOCURVE_INLINE void whiten(const std::array<const Lanes*, Count>& ys,
                              const Visit& visit) const {
    std::array<State, Count> m{};
    std::array<Lanes, Count> e;
    for (int k = 0; k < size(); ++k) {
      EVOCURVE_UNROLL
      for (std::size_t i = 0; i < Count; ++i) e[i] = advance(k, ys[i][k], m[i]);
      visit(k, e);
    }
  }

  // The transpose of whiten(). Calls visit(k, alpha_k, rho) from the last point
  // to the first, where rho sums Phi' a alpha over point k and those after it.
  template <class Visit>
  EVOCURVE_INLINE void distribute(const Lanes* e, const Visit& visit) const {
    State rho{};
    for (int k = size() - 1; k >= 0; --k) {
      const Lanes alpha = e[k] * precision_[k] - dot(gain_[k], rho);
      rho[0] += plan_.amplitude[k] * alpha;
      visit(k, alpha, rho);
      rho = plan_.gap[k].backward(rho);
    }
  }

  EVOCURVE_INLINE void solve(const Lanes* e, Lanes* alpha) const {
    distribute(e, [&](int k, const Lanes& value, const State& /*rho*/)
                      EVOCURVE_INLINED { alpha[k] = value; });
  }

  // Calls visit(k, (V^-1)_kk, pull, W) from the last point to the first. W is
  // the variance of rho, and pull that of the rho after k times the gain.
  template <class Visit>
  EVOCURVE_INLINE void share_moments(const Visit& visit) const {
    Square w{};
    for (int k = size() - 1; k >= 0; --k) {
      const double a = plan_.amplitude[k];
      const State pull = times(w, gain_[k]);
      const Lanes diagonal = precision_[k] + dot(gain_[k], pull);
      EVOCURVE_UNROLL
      for (std::size_t i = 0; i < D; ++i) {
        w[i][0] -= a * pull[i];
        w[0][i] -= a * pull[i];
      }
      w[0][0] += (a * a) * diagonal;
      visit(k, diagonal, pull, w);
      w = carry(w, [&](const State& z)
                       EVOCURVE_INLINED { return plan_.gap[k].backward(z); });
    }
  }

  EVOCURVE_INLINE Directed traces() const {
    Directed trace{};
    share_moments([&](int k, const Lanes& diagonal, const State& pull,
                      const Square& w) EVOCURVE_INLINED {
      const double a = plan_.amplitude[k];
      trace[kSignal] += (a * a) * diagonal - (2 * a) * dot(p_, pull);
      trace[kNugget] += diagonal;
      if (k == 0) return;
      // The derivative of Phi is -t F Phi, which gives 2 t tr(W F R).
      const Square r =
          carry(explained_[k - 1], [&](const State& z) EVOCURVE_INLINED {
            return plan_.gap[k].forward(z);
          });
      Lanes total{};
      EVOCURVE_UNROLL
      for (std::size_t i = 0; i < D; ++i) {
        total -= dot(w[i], r[i]);
        if (i + 1 < D) total += dot(w[i], r[i + 1]);
      }
      trace[kScale] += (2 * plan_.gap[k].t) * total;
    });
    trace[kScale] = trace[kScale] / signal_;
    return trace;
  }

  // Sweeps each way with the sums of exp(-t) t^i / i! a alpha, for i up to D.
  EVOCURVE_INLINE void apply(const Lanes* alpha, Lanes* c, Lanes* dc) const {
    std::array<Lanes, D + 1> sums{};
    const auto visit = [&](int k, const Propagator& gap) EVOCURVE_INLINED {
      const double a = plan_.amplitude[k];
      sums = gap.backward(sums);
      EVOCURVE_UNROLL
      for (std::size_t i = 0; i < D; ++i) {
        const double fall = p_[i] - (i + 1 < D ? p_[i + 1] : 0);
        c[k] += (a * p_[i]) * sums[i];
        dc[k] += (a * fall * static_cast<double>(i + 1)) * sums[i + 1];
      }
      sums[0] += a * alpha[k];
    };
    for (int k = 0; k < size(); ++k) {
      c[k] = (plan_.amplitude[k] * plan_.amplitude[k]) * alpha[k];
      dc[k] = Lanes{};
      visit(k, plan_.gap[k]);
    }
    for (int k = size() - 1; k >= 0; --k) visit(k, plan_.gap[k + 1]);
  }

 private:
  const CurvePlan& plan_;
  std::array<double, D> p_{};
  Lanes signal_{};
  Array<State> gain_;
  Array<Square> explained_;
  Buffer precision_;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_CURVE_CURVE_PASS_H
