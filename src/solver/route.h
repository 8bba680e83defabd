// What every route of the engine computes. For node i at position x,
//
//   y_i(x) = mean_i(x) + a(x) [h_i(x) + s_i(x)] + e,
//
//   Cov h = sigma^2 k_T(i, j) c(x, x'),   k_T has time scale mu,
//   Cov s = specific^2 [i = j] c(x, x'),  c has length scale lambda,
//   Var e = noise^2,
//
// and mean_i(x) is row i of a design X times p curves with a flat prior.
// Throughout: N observed nodes, n positions, K the matrix of k_T, M that of
// a c a, V the covariance of the data, P = V^-1 less its part along the
// design, and alpha = P y. R checks all input before it comes here.
#ifndef EVOCURVE_SOLVER_ROUTE_H
#define EVOCURVE_SOLVER_ROUTE_H

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "linalg/panels.h"
#include "model/kernel.h"
#include "model/parameters.h"
#include "model/process.h"
#include "tree/topology.h"

namespace evocurve {

// A model without its parameters.
struct Structure {
  Topology tree;
  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const Process> process;
  int threads = 1;
};

enum class Criterion { kMl, kReml };
// A route that has no derivatives in the lengths reads the last as the second.
enum class Order { kValue, kDerivatives, kBranches };

struct Score {
  // Not finite when V is singular to working precision.
  double loglik = 0;
  Vector gradient = Vector::Zero(kCoordinates);
  // The average information, (dV alpha)' P (dV alpha) / 2, or a bound on it.
  Matrix information = Matrix::Zero(kCoordinates, kCoordinates);
  // Order::kBranches extends the gradient by the length above each node, and
  // on a small tree the information too. This is roughly that part's diagonal.
  Vector length_information = Vector();
};

// How much of a curve is meant: its mean, that and h, or those and s.
enum class Layer { kMean, kHeritable, kCurve };

// The curves to predict: every node in `nodes` at every position of `axis`.
struct Query {
  std::vector<int> nodes;  // distinct
  Matrix design;           // a row for each node
  Axis axis;
  Layer layer;
  // If false, draws need be right only node by node, and may share normals.
  bool joint = true;
  // Whether a new reading is meant. The observation layer adds its errors.
  bool reading = false;
  // A row for each node, if there are terms that vary within taxa: see
  // learn/settings.h. Nodes may then repeat.
  Matrix settings = Matrix();
  // Whether the rows are changes to a curve, as a taxon's own response is.
  bool changes = false;

  int size() const { return static_cast<int>(nodes.size()); }
  // The variances of h and s that count towards the layer.
  double sigma2(const Parameters& parameters) const {
    return layer == Layer::kMean ? 0 : parameters.sigma2;
  }
  double specific2(const Parameters& parameters) const {
    return layer == Layer::kCurve ? parameters.specific2 : 0;
  }
};

// A row for each node and a column for each position.
struct Moments {
  Panels mean;
  Panels variance;
};

// Fills an array with standard normal draws. Called on the main thread only.
using NormalSource = std::function<void(double*, std::size_t)>;

// Each function but score() returns false when V is singular.
class Route {
 public:
  virtual ~Route() = default;

  virtual Score score(const Parameters& parameters, Criterion criterion,
                      Order order) = 0;

  virtual bool predict(const Parameters& parameters, const Query& query,
                       Moments& result) = 0;

  // The same without the variances, at parameters so near those of the last
  // predict() that the change in the mean is needed only to first order.
  virtual bool predict_mean(const Parameters& parameters, const Query& query,
                            Moments& result) {
    return predict(parameters, query, result);
  }

  // Each observed node's curve, at the data's positions, given the other
  // nodes' data, in the order of the taxa. Once observed, it is a new reading.
  virtual bool leave_one_out(const Parameters& parameters, Moments& result) = 0;

  // The same at the measured points alone, whatever the number of positions:
  // one row of their errors, in the data's order, with the errors' variances.
  // The solvers for a common grid have no need of it.
  virtual bool point_errors(const Parameters& /*parameters*/,
                            Moments& /*result*/) {
    return false;
  }

  // Joint draws of the queried curves less their conditional mean. Row
  // node * count + draw holds one curve.
  virtual bool draw_errors(const Parameters& parameters, const Query& query,
                           int count, const NormalSource& normals,
                           Panels& result) = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_ROUTE_H
