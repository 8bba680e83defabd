// Prediction on the route for long curves.
//
// Let w hold a node's least-squares weights on the taxa, and L interpolate from
// the grid to x. The node's curve at x is L Y' w, which is known, plus
//
//   u_node(x) - L (U' w) - L (E' w),
//
// where u is the random part, and U and E are the taxa's u and e. This has no
// mean left in it, and its covariance with series i is that of
// b_i z(x) - e_i L z, for a curve z with covariance M, where b_i = Cov(u_node,
// series i) and e_i = w' T Q_i. So the smoother needs two functionals of each
// series at each x: z(x), called "at", and L z, called "near". On the grid they
// are the same.
#include <array>
#include <vector>

#include "solver/curve/curve_route.h"
#include "solver/tree_covariance.h"

namespace evocurve {

// A weighted sum of z at positions between two neighbouring grid points, seen
// from the state at the one before and at the one after.
template <std::size_t D>
struct Functional {
  std::array<double, D> before{};
  std::array<double, D> after{};

  void add(double weight, const Propagator& from_before,
           const Propagator& to_after, const std::array<double, D>& p) {
    const std::array<double, D> reach = to_after.forward(p);
    for (std::size_t i = 0; i < D; ++i) {
      before[i] += weight * from_before.band[i];
      after[i] += weight * reach[i];
    }
  }
};

template <std::size_t D>
struct Position {
  int left;                                 // the grid point before, or kNone
  std::array<Functional<D>, 2> functional;  // "at" and "near"
};

namespace {

template <std::size_t D>
std::vector<Position<D>> locate(const Grid& grid, const Axis& axis, double rate,
                                const std::array<double, D>& p) {
  std::vector<Position<D>> result;
  const Vector& x = grid.axis.x;
  for (const Interpolation& where : grid.interpolate(axis.x)) {
    const auto index = static_cast<Eigen::Index>(result.size());
    Position<D> position{where.left, {}};
    const auto add = [&](int which, double weight, double at) {
      position.functional[which].add(
          weight, Propagator(rate * std::abs(at - x[where.lower])),
          Propagator(rate * std::abs(x[where.upper] - at)), p);
    };
    add(0, axis.amplitude[index], axis.x[index]);
    add(1, where.lower_weight * grid.axis.amplitude[where.lower],
        x[where.lower]);
    add(1, where.upper_weight * grid.axis.amplitude[where.upper],
        x[where.upper]);
    result.push_back(position);
  }
  return result;
}

// Cov(z(x), z(x)), Cov(z(x), L z) and Cov(L z, L z) at each x, and then L L'.
Matrix prior_covariances(const Grid& grid, const Axis& axis,
                         const Kernel& kernel, double lambda) {
  Matrix result(4, axis.size());
  const Vector& x = grid.axis.x;
  const auto c = [&](double a, double b) {
    return kernel.at(std::abs(a - b), lambda).value;
  };
  int i = 0;
  for (const Interpolation& at : grid.interpolate(axis.x)) {
    const double a = axis.amplitude[i];
    const double lower = at.lower_weight * grid.axis.amplitude[at.lower];
    const double upper = at.upper_weight * grid.axis.amplitude[at.upper];
    result.col(i) << a * a,
        a * (lower * c(axis.x[i], x[at.lower]) +
             upper * c(axis.x[i], x[at.upper])),
        lower * lower + upper * upper +
            2 * lower * upper * c(x[at.lower], x[at.upper]),
        at.lower_weight * at.lower_weight + at.upper_weight * at.upper_weight;
    ++i;
  }
  return result;
}

}  // namespace

// A row for each position and a column for each series. With k the covariance
// of a functional with the grid under M, `mean` holds k' alpha, and `reduction`
// k' V^-1 k for at-at, at-near and near-near.
struct CurveRoute::Smoothed {
  int functionals;
  std::array<Panels, 2> mean;
  std::array<Panels, 3> reduction;
};

template <std::size_t D>
bool CurveRoute::smooth(const Parameters& parameters, const Axis& axis,
                        Smoothed& result) {
  using Pass = CurvePass<D>;
  using State = StateOf<D>;
  const int n = grid_.columns();
  const Vector signals = contrasts_.signal(parameters).cwiseMax(1e-100);
  const std::vector<Position<D>> positions =
      locate(grid_, axis, curve_plan_.form.rate / parameters.lambda,
             Pass(curve_plan_).coefficients());
  std::vector<int> singular(contrasts_.series.count());
  parallel_for(
      contrasts_.series.count(), structure_.threads,
      [&](int panel, int /*thread*/) {
        Pass pass(curve_plan_);
        Buffer e(n);
        // Entry k stands in the gap before point k, and is zero past either
        // end.
        std::vector<State> filtered(n + 1);
        std::vector<State> rho(n + 1);
        std::vector<SquareOf<D>> rho_variance(n + 1);
        vectorised([&] {
          const Lanes signal = lanes_of(signals, panel, signals[0]);
          const Lanes unit = 1 / signal;
          pass.factor(signal, Lanes::all(parameters.noise2));
          singular[panel] = pass.singular();
          for (int k = 0; k < n; ++k) {
            e[k] = pass.advance(k, contrasts_.series.panel(panel)[k],
                                filtered[k + 1] = filtered[k]);
          }
          pass.distribute(
              e.data(), [&](int k, const Lanes& /*alpha*/, const State& value) {
                rho[k] = value;
              });
          pass.share_moments(
              [&](int k, const Lanes& /*diagonal*/, const State& /*pull*/,
                  const SquareOf<D>& w) { rho_variance[k] = w; });
          for (int i = 0; i < axis.size(); ++i) {
            const int gap = positions[i].left + 1;
            std::array<State, 2> past{};  // Cov(filtered state, functional)
            std::array<State, 2>
                future{};  // what is left of its link to the next
            for (int f = 0; f < result.functionals; ++f) {
              const Functional<D>& functional = positions[i].functional[f];
              if (gap > 0)
                past[f] = times(pass.explained(gap - 1), functional.before);
              const State carried = curve_plan_.gap[gap].forward(past[f]);
              for (std::size_t d = 0; d < D; ++d) {
                future[f][d] =
                    Lanes::all(functional.after[d]) - unit * carried[d];
              }
              result.mean[f].panel(panel)[i] =
                  unit * dot(functional.before, filtered[gap]) +
                  dot(future[f], rho[gap]);
              for (int other = 0; other <= f; ++other) {
                result.reduction[f + other].panel(panel)[i] =
                    unit * (unit * dot(functional.before, past[other])) +
                    dot(future[f], times(rho_variance[gap], future[other]));
              }
            }
          }
        });
      });
  return std::count(singular.begin(), singular.end(), 1) == 0;
}

bool CurveRoute::predict(const Parameters& parameters, const Query& query,
                         Moments& result) {
  prepare(parameters, contrasts_);
  const int threads = structure_.threads;
  Smoothed smoothed{grid_.contains(query.axis) ? 1 : 2, {}, {}};
  for (Panels& part : smoothed.mean)
    part.resize(query.axis.size(), contrasts_.series.columns());
  for (Panels& part : smoothed.reduction)
    part.resize(query.axis.size(), contrasts_.series.columns());
  if (!with_state_size([&](auto size) {
        return smooth<decltype(size)::value>(parameters, query.axis, smoothed);
      })) {
    return false;
  }

  const Matrix design = grid_.orthonormal(query.design);
  Matrix link =
      query.sigma2(parameters) * tree_covariance(tree_plan_, query.nodes).value;
  for (int target = 0; target < query.size(); ++target) {
    const int row = tree_plan_.row_of(query.nodes[target]);
    if (row != kNone) link(target, row) += query.specific2(parameters);
  }
  const Matrix design_t =  // X' T
      parameters.sigma2 *
          product(grid_.design.transpose(),
                  tree_covariance(tree_plan_, grid_.node).value) +
      parameters.specific2 * grid_.design.transpose();
  const Matrix b = product(link, contrasts_.vectors);
  const Matrix e = product(design, product(design_t, contrasts_.vectors));

  Matrix prior(query.size(), 4);
  prior << tree_plan_.prior_variances(parameters, query),
      -2 * product(link, grid_.design).cwiseProduct(design).rowwise().sum(),
      product(design, product(design_t, grid_.design))
          .cwiseProduct(design)
          .rowwise()
          .sum(),
      parameters.noise2 * design.rowwise().squaredNorm();
  multiply(Panels(prior),
           Panels(prior_covariances(grid_, query.axis, *structure_.kernel,
                                    parameters.lambda)),
           result.variance, threads);
  result.mean.resize(query.size(), query.axis.size());
  result.mean.set_zero();
  grid_.add_offset(design, query.axis.x, result.mean, threads);

  const auto add = [&](const Matrix& weights, const Panels& series,
                       Panels& total) {
    add_product(Panels(weights), series.transposed(), total, threads);
  };
  const Matrix at = smoothed.functionals == 1 ? Matrix(b - e) : b;
  add(at, smoothed.mean[0], result.mean);
  add(-at.cwiseAbs2(), smoothed.reduction[0], result.variance);
  if (smoothed.functionals == 1) return true;
  add(-e, smoothed.mean[1], result.mean);
  add(2 * b.cwiseProduct(e), smoothed.reduction[1], result.variance);
  add(-e.cwiseAbs2(), smoothed.reduction[2], result.variance);
  return true;
}

}  // namespace evocurve
