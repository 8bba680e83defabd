// The route for long curves with a Markov kernel. Let the columns of Q be
// contrasts, orthogonal to the design, that diagonalise T = sigma^2 K +
// specific^2 I. Column i of Y' Q is then a series along x, with the eigenvalue
// for its signal and noise^2 for its nugget. Costs O(N^3 + n N^2) for a new mu,
// and O(n N) otherwise.
#ifndef EVOCURVE_SOLVER_CURVE_CURVE_ROUTE_H
#define EVOCURVE_SOLVER_CURVE_CURVE_ROUTE_H

#include <type_traits>

#include "solver/curve/curve_pass.h"
#include "solver/grid/tree_route.h"

namespace evocurve {

class CurveRoute final : public Route {
 public:
  // The structure must outlive the route.
  CurveRoute(const Structure& structure, const Data& data);

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;

  // Both need the covariance between positions, which only M's modes give.
  bool leave_one_out(const Parameters& parameters, Moments& result) override {
    return by_modes_.leave_one_out(parameters, result);
  }
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override {
    return by_modes_.draw_errors(parameters, query, count, normals, result);
  }

 private:
  // The series in one subspace of the taxa.
  struct Rotation {
    Matrix subspace;  // orthonormal columns
    int version = 0;  // of the tree's plan
    Matrix vectors;   // Q
    Vector values;    // the diagonal of Q' K Q
    Matrix slope;     // Q' dK Q
    Panels series;    // Y' Q

    Vector signal(const Parameters& parameters) const {
      return (parameters.sigma2 * values).array() + parameters.specific2;
    }
  };
  // The terms of the likelihood in log det V, and those in y' P y.
  enum Part : int { kDeterminant = 1, kQuadratic = 2 };
  struct Smoothed;

  void prepare(const Parameters& parameters, Rotation& rotation);
  bool add_parts(const Parameters& parameters, Rotation& rotation, int parts,
                 Order order, Score& score);
  void add_derivatives(const Parameters& parameters, const Rotation& rotation,
                       const SeriesScores& scores, int parts, Order order,
                       Score& score) const;
  template <std::size_t D>
  bool smooth(const Parameters& parameters, const Axis& axis, Smoothed& result);

  // Calls task(D), with the size of the kernel's state as a constant.
  template <class Task>
  bool with_state_size(const Task& task) const {
    switch (curve_plan_.form.coefficients.size()) {
      case 1:
        return task(std::integral_constant<std::size_t, 1>());
      case 2:
        return task(std::integral_constant<std::size_t, 2>());
      default:
        return task(std::integral_constant<std::size_t, 3>());
    }
  }

  const Structure& structure_;
  TreeRoute by_modes_;
  const Grid& grid_;
  TreePlan tree_plan_;
  CurvePlan curve_plan_;
  Panels transposed_;  // Y'
  Rotation contrasts_;
  Rotation everything_;  // only for the determinant of maximum likelihood
  Panels alpha_;
  Panels smoothed_;  // M alpha
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_CURVE_CURVE_ROUTE_H
