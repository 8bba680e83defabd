// Prediction and conditional simulation on the route for many taxa.
//
// In mode j let u_j be a node's random part and f_j = mean_j + u_j. At any x
// the mean curve is sum_j l_j(x) mean_j, where l interpolates U, and the random
// part is sum_j g_j(x) u_j + rest(x), where g_j(x) = M(x, grid) U_j / d_j and
// `rest` is independent of the data. So a curve is
//
//   sum_j l_j f_j + sum_j (g_j - l_j) u_j + rest,
//
// and on the grid only the first sum remains.
#include <algorithm>

#include "solver/grid/tree_route.h"
#include "solver/simulate.h"

namespace evocurve {

// A row for each mode and a column for each position.
struct TreeRoute::Loadings {
  Matrix interpolated;  // l
  Matrix regressed;     // g, or empty on the grid

  bool on_grid() const { return regressed.size() == 0; }
};

TreeRoute::Loadings TreeRoute::loadings(const Axis& axis) const {
  Loadings result{grid_.interpolated(spectrum_.vectors, axis.x).transpose(),
                  {}};
  if (grid_.contains(axis)) return result;
  result.regressed =
      spectrum_.values.cwiseInverse().asDiagonal() *
      product(spectrum_.vectors.transpose(),
              structure_.kernel->between(grid_.axis, axis, lambda_));
  return result;
}

// The posterior of one panel of modes, after regress(). With b the standard
// normal errors of the mean's coefficients, a node has
//   error of mean_j = design' b,
//   error of u_j    = keep * (error of h given b) + N(0, own) - beta_loading'
//   b.
class TreeRoute::ModePosterior {
 public:
  struct Node {
    Lanes mean;    // of mean_j
    Lanes random;  // the mean of u_j
    Lanes keep;
    Lanes own;
    Lanes variance;  // of u_j given b
    const Lanes* design;
    const Lanes* beta_loading;
  };

  // `design` is the query's, in terms of the grid's.
  EVOCURVE_INLINE ModePosterior(const TreeRoute& route,
                                const Parameters& parameters,
                                const Query& query, const Matrix& design,
                                int panel, Workspace& work)
      : route_(route),
        parameters_(parameters),
        d_(lanes_of(route.spectrum_.values, panel, 1)),
        query_(query),
        design_(design),
        series_(work.series),
        smoothed_(work.scratch),
        y_(route.rotated_.panel(panel)),
        terms_(route.grid_.terms()),
        design_row_(terms_),
        beta_loading_(terms_) {
    if (query.layer == Layer::kMean) return;
    smoothed_.resize(route.plan_.size(), kLanes * (terms_ + 2));
    for (int term = 0; term <= terms_; ++term) {
      series_.pass.smooth(
          term < terms_ ? series_.basis(term) : series_.residual(),
          smoothed_.panel(term));
    }
    series_.pass.smooth_variance(smoothed_.panel(terms_ + 1));
    specific_ = query.specific2(parameters) * d_;
    share_error(0);
  }

  // Valid until the next call.
  EVOCURVE_INLINE Node at(int target) {
    const int step = route_.plan_.step_of(query_.nodes[target]);
    const int row = route_.plan_.row_of(query_.nodes[target]);
    Node node{
        {}, {}, {}, specific_, {}, design_row_.data(), beta_loading_.data()};
    if (query_.layer == Layer::kMean) {
      std::fill_n(beta_loading_.data(), terms_, Lanes{});
      node.mean = mean_at(design_, target);
      return node;
    }
    node.random = smoothed_.panel(terms_)[step];
    node.keep = Lanes::all(1);
    for (int term = 0; term < terms_; ++term)
      beta_loading_[term] = smoothed_.panel(term)[step];
    if (row != kNone) add_own_data(row, node);
    node.mean = mean_at(design_, target);
    node.variance =
        node.keep * node.keep * smoothed_.panel(terms_ + 1)[step] + node.own;
    return node;
  }

  // Turns `count` errors of u given b into those of f. Those of u are left in
  // `random`, unless it is null.
  void add_mean_errors(const Node& node, const Lanes* b, int count,
                       Lanes* errors, Lanes* random) const {
    for (int draw = 0; draw < count; ++draw) {
      Lanes mean{};
      for (int term = 0; term < terms_; ++term) {
        errors[draw] -= node.beta_loading[term] * b[term * count + draw];
        mean += node.design[term] * b[term * count + draw];
      }
      if (random != nullptr) random[draw] = errors[draw];
      errors[draw] += mean;
    }
  }

 private:
  EVOCURVE_INLINE Lanes mean_at(const Matrix& design, int row) {
    series_.in_basis(design, row, design_row_.data());
    Lanes mean{};
    for (int term = 0; term < terms_; ++term) {
      mean += design_row_[term] * series_.coefficient(term);
    }
    return mean;
  }

  EVOCURVE_INLINE void share_error(int row) {
    const Lanes error = route_.error_variance(parameters_, d_, row);
    trust_ = specific_ / (specific_ + (error + kTiny));
    specific_variance_ = error * trust_;
  }

  // What y - mean - h leaves is shared between s and e.
  EVOCURVE_INLINE void add_own_data(int row, Node& node) {
    if (route_.grid_.replicated()) share_error(row);
    node.keep -= trust_;
    node.own = specific_variance_;
    node.random = node.keep * node.random +
                  trust_ * (y_[row] - mean_at(route_.grid_.design, row));
    for (int term = 0; term < terms_; ++term) {
      beta_loading_[term] =
          node.keep * beta_loading_[term] + trust_ * design_row_[term];
    }
  }

  const TreeRoute& route_;
  const Parameters& parameters_;
  Lanes d_;
  const Query& query_;
  const Matrix& design_;
  Series<TreePass>& series_;
  Panels& smoothed_;  // h given each design column, given y, and its variance
  const Lanes* y_;
  int terms_;
  Buffer design_row_;
  Buffer beta_loading_;
  Lanes specific_{};           // the variance of s
  Lanes trust_{};              // the share of s in s + e
  Lanes specific_variance_{};  // the variance of s given s + e
};

bool TreeRoute::predict(const Parameters& parameters, const Query& query,
                        Moments& result) {
  if (!prepare(parameters)) return false;
  const int threads = structure_.threads;
  const Loadings to_x = loadings(query.axis);
  const Matrix design = grid_.orthonormal(query.design);
  Moments random;     // of u
  Panels covariance;  // of f with u
  modes_.mean.resize(query.size(), grid_.columns());
  modes_.variance.resize(query.size(), grid_.columns());
  for (Panels* off_grid : {&random.mean, &random.variance, &covariance}) {
    off_grid->resize(to_x.on_grid() ? 0 : query.size(), grid_.columns());
  }
  const auto smooth_panel = [&](int panel, Workspace& work,
                                SeriesScore& /*part*/) EVOCURVE_INLINED {
    ModePosterior posterior(*this, parameters, query, design, panel, work);
    for (int target = 0; target < query.size(); ++target) {
      const ModePosterior::Node node = posterior.at(target);
      Lanes whole = node.variance;
      Lanes cross = node.variance;
      Lanes part = node.variance;
      for (int term = 0; term < grid_.terms(); ++term) {
        const Lanes net = node.design[term] - node.beta_loading[term];
        whole += net * net;
        cross -= net * node.beta_loading[term];
        part += node.beta_loading[term] * node.beta_loading[term];
      }
      modes_.mean.panel(panel)[target] = node.mean + node.random;
      modes_.variance.panel(panel)[target] = whole;
      if (to_x.on_grid()) continue;
      random.mean.panel(panel)[target] = node.random;
      random.variance.panel(panel)[target] = part;
      covariance.panel(panel)[target] = cross;
    }
  };
  if (!each_panel(parameters, smooth_panel)) return false;

  const Matrix& l = to_x.interpolated;
  multiply(modes_.mean, Panels(l), result.mean, threads);
  multiply(modes_.variance, Panels(l.cwiseAbs2()), result.variance, threads);
  grid_.add_offset(design, query.axis.x, result.mean, threads);
  if (to_x.on_grid()) return true;

  const Matrix extra = to_x.regressed - l;
  add_product(random.mean, Panels(extra), result.mean, threads);
  add_product(random.variance, Panels(extra.cwiseAbs2()), result.variance,
              threads);
  add_product(covariance, Panels(2 * l.cwiseProduct(extra)), result.variance,
              threads);
  const Matrix rest = query.axis.amplitude.cwiseAbs2().transpose() -
                      spectrum_.values.transpose() * to_x.regressed.cwiseAbs2();
  add_product(Panels(plan_.prior_variances(parameters, query)), Panels(rest),
              result.variance, threads);
  return true;
}

bool TreeRoute::draw_errors(const Parameters& parameters, const Query& query,
                            int count, const NormalSource& normals,
                            Panels& result) {
  if (!prepare(parameters)) return false;
  const int threads = structure_.threads;
  Loadings to_x = loadings(query.axis);
  const Matrix design = grid_.orthonormal(query.design);
  Panels whole(query.size() * count, grid_.columns());
  Panels random(to_x.on_grid() ? 0 : whole.rows(), grid_.columns());
  Lineages lineages(plan_, query.nodes);
  Panels coefficient_errors(grid_.terms() * count, kLanes);
  Lanes* b = coefficient_errors.panel(0);
  Buffer shared(query.joint ? 0 : count);
  Workspace& work = workspace(0);
  for (int panel = 0; panel < whole.count(); ++panel) {
    if (!std::isfinite(sum(regress(parameters, panel, work).quadratic)))
      return false;
    ModePosterior posterior(*this, parameters, query, design, panel, work);
    if (query.joint) {
      lineages.draw(
          [&](int step) { return work.series.pass.given_parent(step); }, count,
          normals, whole.panel(panel));
    } else {
      fill_normal(normals, shared.data(), count);
    }
    fill_normal(normals, b, coefficient_errors.rows());
    for (int target = 0; target < query.size(); ++target) {
      const ModePosterior::Node node = posterior.at(target);
      const int first = target * count;
      Lanes* errors = whole.panel(panel) + first;
      if (query.joint) {
        scale_and_jitter(node.keep, node.own, count, normals, errors);
      } else {
        const Lanes sd = square_root(node.variance);
        std::transform(shared.data(), shared.data() + count, errors,
                       [&](const Lanes& normal) { return sd * normal; });
      }
      posterior.add_mean_errors(
          node, b, count, errors,
          to_x.on_grid() ? nullptr : random.panel(panel) + first);
    }
  }
  multiply(whole, Panels(to_x.interpolated), result, threads);
  if (to_x.on_grid()) return true;

  // A mode lost in rounding has an unreliable g, so it stays in `rest`.
  for (int mode = 0; mode < grid_.columns(); ++mode) {
    if (beyond_precision(spectrum_.values[mode] / 100, spectrum_.values[0])) {
      to_x.regressed.row(mode).setZero();
    }
  }
  add_product(random, Panels(to_x.regressed - to_x.interpolated), result,
              threads);
  const Matrix prior = structure_.kernel->within(query.axis, lambda_).value;
  const Matrix rest =
      prior - product(to_x.regressed.transpose(),
                      spectrum_.values.asDiagonal() * to_x.regressed);
  add_prior_draws(plan_, parameters, query,
                  covariance_root(rest, 1e4 * prior.diagonal().maxCoeff()),
                  count, normals, threads, result);
  return true;
}

}  // namespace evocurve
