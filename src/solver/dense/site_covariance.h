// The covariance of two points on curves, pair by pair. It is all that the
// dense route knows of a model, so it need be neither Markov nor separable.
#ifndef EVOCURVE_SOLVER_DENSE_SITE_COVARIANCE_H
#define EVOCURVE_SOLVER_DENSE_SITE_COVARIANCE_H

#include <functional>
#include <utility>
#include <vector>

#include "solver/route.h"

namespace evocurve {

// A point on a curve, without its measurement error.
struct CurveSite {
  int node;
  double x;
  double amplitude;
  bool specific;   // whether s counts, as well as h
  int individual;  // whose own term counts too, or kNone

  bool shares_specific(const CurveSite& other) const {
    return node == other.node && specific && other.specific;
  }
  bool shares_individual(const CurveSite& other) const {
    return individual != kNone && individual == other.individual;
  }
};

// Derivatives with respect to the coordinates.
using Slopes = Eigen::Matrix<double, kCoordinates, 1>;

class SiteCovariance {
 public:
  virtual ~SiteCovariance() = default;

  // Called on the main thread. Until the next call, every site lies on one of
  // `nodes`, which are distinct.
  virtual void prepare(const Parameters& parameters,
                       const std::vector<int>& nodes) = 0;

  // Unless `slopes` is null, also sets those of its entries that are not
  // always zero.
  virtual double between(const CurveSite& a, const CurveSite& b,
                         Slopes* slopes) const = 0;

  Matrix matrix(const std::vector<CurveSite>& rows,
                const std::vector<CurveSite>& columns) const;
};

// k_T among some nodes, with its derivative with respect to log mu.
using TreeKernel =
    std::function<Covariance(const Parameters&, const std::vector<int>& nodes)>;

// That of the structure's Markov process.
TreeKernel markov_tree_kernel(const Structure& structure);
// exp(-(t - t')^2 / (2 mu^2)), for the depths t of the nodes of a lineage.
TreeKernel smooth_lineage_kernel(const Topology& tree);

// The model of route.h: k_T times c.
class Separable final : public SiteCovariance {
 public:
  Separable(const Structure& structure, TreeKernel tree_kernel)
      : kernel_(structure.kernel),
        tree_kernel_(std::move(tree_kernel)),
        place_(structure.tree.size()) {}

  void prepare(const Parameters& parameters,
               const std::vector<int>& nodes) override;
  double between(const CurveSite& a, const CurveSite& b,
                 Slopes* slopes) const override;
  // k_T of two prepared nodes, with its derivative with respect to log mu.
  Correlation on_tree(int a, int b) const {
    return {tree_.value(place_[a], place_[b]),
            tree_.slope(place_[a], place_[b])};
  }

 private:
  std::shared_ptr<const Kernel> kernel_;
  TreeKernel tree_kernel_;
  Parameters parameters_{};
  std::vector<int> place_;  // of each node in `tree_`
  Covariance tree_;
};

// The sites of some of a query's nodes, node by node.
std::vector<CurveSite> query_sites(const Query& query, int begin, int end);

// Draws with this covariance over query_sites(), laid out as a route's are.
// `scale` is the size of the variances that it was computed from.
Panels draw_sites(const Matrix& covariance, double scale, const Query& query,
                  int count, const NormalSource& normals);

// Draws of a(h + s), given no data.
Panels simulate(SiteCovariance& covariance, const Parameters& parameters,
                const Query& query, int count, const NormalSource& normals);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_DENSE_SITE_COVARIANCE_H
