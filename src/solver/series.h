// Once one side of the Kronecker product is diagonalised, the data are
// independent series, each with covariance
//
//   V = signal * C + nugget * I,
//
// where C belongs to the other side and is Markov: the tree's K or the curve's
// M. This file scores eight series at a time for either kind of `Pass`, which
// factorises V = L diag(1 / precision) L' in linear time and offers
//
//   size()                  the length of a series
//   factor(signal, nugget)  returns log det V
//   precision()
//   whiten(ys, visit)       visit(i, entry i of L^-1 y for each y)
//   solve(e, alpha)         alpha = V^-1 y, for e = L^-1 y
//   apply(alpha, c, dc)     c = C alpha and dc = dC alpha
//   traces()                tr(V^-1 C), tr(V^-1) and tr(V^-1 dC)
//
// with dC the derivative of C with respect to its log scale.
#ifndef EVOCURVE_SOLVER_SERIES_H
#define EVOCURVE_SOLVER_SERIES_H

#include <array>
#include <utility>
#include <vector>

#include "solver/route.h"

namespace evocurve {

// The directions in which V can move: C, I and dC.
enum Direction : int { kSignal, kNugget, kScale, kDirections };
using Directed = std::array<Lanes, kDirections>;
using Directions = Eigen::Matrix<double, kDirections, 1>;

struct SeriesScore {
  Lanes log_det{};         // of V
  Lanes design_log_det{};  // of X' V^-1 X
  Lanes quadratic{};       // y' P y
  Directed trace{};        // tr(V^-1 D), which REML reduces to tr(P D)
  Directed energy{};       // alpha' D alpha
  std::array<Directed, kDirections> gram{};  // (D alpha)' P (D alpha)
};

// Generalised least squares for eight series on the columns of one design.
template <class Pass>
class Series {
 public:
  Series(Pass series_pass, const Matrix& design)
      : pass(std::move(series_pass)),
        design_(design),
        terms_(static_cast<int>(design.cols())),
        size_(pass.size()),
        basis_(size_, kLanes * terms_),
        residual_(size_),
        spare_(size_),
        triangle_(terms_, kLanes * terms_),
        coefficients_(terms_) {}

  // Factorises V and regresses y on the design.
  EVOCURVE_INLINE SeriesScore regress(const Lanes& signal, const Lanes& nugget,
                                      const Lanes* y) {
    SeriesScore score;
    score.log_det = pass.factor(signal, nugget);
    LogProduct design_det;
    for (int term = 0; term < terms_; ++term) {
      design_det.multiply(add_to_basis(term));
    }
    score.design_log_det = design_det.log();
    Lanes* residual = residual_.data();
    whiten(y, residual);
    project(residual, terms_, coefficients_.data());
    score.quadratic = dot(residual, residual);
    return score;
  }

  // After regress(): completes its score, and leaves alpha and C alpha.
  EVOCURVE_INLINE void differentiate(SeriesScore& score, Lanes* alpha,
                                     Lanes* c_alpha) {
    Lanes* dc_alpha = spare_.data();
    score.trace = pass.traces();
    pass.solve(residual(), alpha);
    pass.apply(alpha, c_alpha, dc_alpha);
    const std::array<const Lanes*, kDirections> moved{c_alpha, alpha, dc_alpha};
    Directed energy{};
    for (int i = 0; i < size_; ++i) {
      EVOCURVE_UNROLL
      for (int d = 0; d < kDirections; ++d) energy[d] += alpha[i] * moved[d][i];
    }
    score.energy = energy;
    score.gram = gram(moved);
  }

  // After differentiate(): turns its traces with V^-1 into those with P, for
  // the first `terms` of the design.
  EVOCURVE_INLINE void restrict_traces(int terms, SeriesScore& score) {
    for (int term = 0; term < terms; ++term) {
      const Directed energy = pass.energies(basis(term));
      for (int d = 0; d < kDirections; ++d) score.trace[d] -= energy[d];
    }
  }

  // After regress(): turns y into P y.
  EVOCURVE_INLINE void apply_precision(Lanes* y) {
    Buffer along(terms_);
    whiten(y, spare_.data());
    project(spare_.data(), terms_, along.data());
    pass.solve(spare_.data(), y);
  }

  // The whitened design is basis * R, with R upper triangular and the basis
  // orthonormal. The coefficients on it have independent errors of variance 1.
  const Lanes* basis(int term) const { return basis_.panel(term); }
  const Lanes* residual() const { return residual_.data(); }
  const Lanes& coefficient(int term) const { return coefficients_[term]; }
  // The diagonal is held as its reciprocal.
  const Lanes& triangle(int row, int column) const {
    return triangle_.panel(column)[row];
  }

  // One row of a design, times R^-1.
  EVOCURVE_INLINE void in_basis(const Matrix& design, int row,
                                Lanes* result) const {
    for (int term = 0; term < terms_; ++term) {
      Lanes entry = Lanes::all(design(row, term));
      for (int before = 0; before < term; ++before) {
        entry -= result[before] * triangle(before, term);
      }
      result[term] = entry * triangle(term, term);
    }
  }

  Pass pass;

 private:
  EVOCURVE_INLINE void whiten(const Lanes* y, Lanes* result) {
    pass.whiten(std::array{y}, [&](int i, const std::array<Lanes, 1>& e)
                                   EVOCURVE_INLINED { result[i] = e[0]; });
  }

  EVOCURVE_INLINE Lanes dot(const Lanes* a, const Lanes* b) const {
    const Lanes* precision = pass.precision();
    Lanes total{};
    for (int i = 0; i < size_; ++i) total += (a[i] * precision[i]) * b[i];
    return total;
  }

  // Removes from `e` its part along the first `terms` of the basis.
  EVOCURVE_INLINE void project(Lanes* e, int terms, Lanes* along) const {
    for (int term = 0; term < terms; ++term) {
      const Lanes* column = basis(term);
      const Lanes weight = along[term] = dot(column, e);
      for (int i = 0; i < size_; ++i) e[i] -= weight * column[i];
    }
  }

  // One step of Gram-Schmidt. Returns the square of R's new diagonal entry.
  EVOCURVE_INLINE Lanes add_to_basis(int term) {
    Lanes* spare = spare_.data();
    Lanes* column = basis_.panel(term);
    for (int i = 0; i < size_; ++i) spare[i] = Lanes::all(design_(i, term));
    whiten(spare, column);
    project(column, term, triangle_.panel(term));
    const Lanes squared_norm = dot(column, column);
    const Lanes scale = 1 / square_root(squared_norm);
    triangle_.panel(term)[term] = scale;
    for (int i = 0; i < size_; ++i) column[i] = scale * column[i];
    return squared_norm;
  }

  // u' P v for every pair of the vectors, in one pass that stores nothing.
  EVOCURVE_INLINE std::array<Directed, kDirections> gram(
      const std::array<const Lanes*, kDirections>& vectors) {
    const Lanes* precision = pass.precision();
    std::array<Directed, kDirections> total{};
    std::vector<Directed> along(terms_);
    pass.whiten(vectors, [&](int i, const Directed& e) EVOCURVE_INLINED {
      EVOCURVE_UNROLL
      for (int d = 0; d < kDirections; ++d) {
        const Lanes weighted = e[d] * precision[i];
        EVOCURVE_UNROLL
        for (int other = 0; other <= d; ++other)
          total[d][other] += weighted * e[other];
        for (int term = 0; term < terms_; ++term)
          along[term][d] += weighted * basis(term)[i];
      }
    });
    for (int d = 0; d < kDirections; ++d) {
      for (int other = 0; other <= d; ++other) {
        for (const Directed& part : along)
          total[d][other] -= part[d] * part[other];
        total[other][d] = total[d][other];
      }
    }
    return total;
  }

  Matrix design_;
  int terms_;
  int size_;
  Panels basis_;
  Buffer residual_;
  Buffer spare_;
  Panels triangle_;
  Buffer coefficients_;
};

// How V moves with each coordinate, in one series.
using Sensitivity = Eigen::Matrix<double, kDirections, kCoordinates>;

// The scores of all series, and their sum.
class SeriesScores {
 public:
  explicit SeriesScores(int count)
      : count_(count), panels_(runs_of(kLanes, count)) {}

  SeriesScore& panel(int index) { return panels_[index]; }

  // The parts of -2 log likelihood, without its constant.
  double log_det(Criterion criterion) const;
  double quadratic() const;

  // (alpha' D alpha - tr(P D)) / 2 is the derivative along D. Adds its first
  // term, and the information, for one series.
  void add_energy(int series, const Sensitivity& moves, Score& score) const;
  // Adds its second term.
  void add_trace(int series, const Sensitivity& moves, Score& score) const;

  // A coordinate that moves the diagonalised side by the symmetric `slope`
  // also mixes the series. Adds what the entries of `slope` off its diagonal
  // contribute. `mixed` must hold alpha times the other side's covariance, and
  // `weights` gives that covariance's share of each direction.
  void add_mixing(Coordinate coordinate, const Matrix& slope,
                  const Panels& alpha, const Panels& mixed,
                  const Directions& weights, int threads, Score& score) const;

  Directions trace(int series) const;
  Eigen::Matrix<double, kDirections, kDirections> gram(int series) const;

 private:
  int count_;
  std::vector<SeriesScore> panels_;
};

// Whether variances between these extremes are too far apart for the smaller
// to survive the rounding of an eigenproblem.
inline bool beyond_precision(double smallest, double largest) {
  return !(smallest > 1e-14 * largest);
}

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_SERIES_H
