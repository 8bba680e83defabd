// The route for few points: V itself is factorised, in O(m^3) for m points. It
// takes any design and any covariance.
#ifndef EVOCURVE_SOLVER_DENSE_DENSE_ROUTE_H
#define EVOCURVE_SOLVER_DENSE_DENSE_ROUTE_H

#include <memory>
#include <vector>

#include "solver/dense/site_covariance.h"
#include "solver/point_route.h"

namespace evocurve {

class DenseRoute final : public PointRoute {
 public:
  DenseRoute(const Structure& structure, const Data& data,
             std::unique_ptr<SiteCovariance> covariance);

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

 private:
  // Some of a query's nodes. Their errors have the covariance
  // prior - explained * explained' + unmet * unmet'.
  struct Targets {
    std::vector<CurveSite> sites;
    Matrix explained;  // their covariance with L^-1 y
    Matrix unmet;      // their loadings on the mean's standardised errors
    CurveMoments moments;
  };

  bool hold_out(const Parameters& parameters, bool curves,
                const HoldoutVisitor& visit) override;

  // Factorises V = L L' and regresses on the design. False if V is singular.
  bool regress(const Parameters& parameters);
  void add_derivatives(const Parameters& parameters, Criterion criterion,
                       Order order, Score& score) const;
  // `weights` is the lower triangle of P - alpha alpha'.
  void add_branches(const Parameters& parameters, const Matrix& weights,
                    Score& score) const;
  // Prepares the covariance for the data's nodes and these.
  void admit(const Parameters& parameters, const Query& query, int begin,
             int end);
  Targets targets(const Query& query, int begin, int end) const;
  Targets targets(const Query& query, int begin, int end,
                  Matrix explained) const;
  // For a separable covariance. `root` is L^-T.
  void predict_by_taxon(const Parameters& parameters, const Query& query,
                        int begin, int end, const Matrix& root,
                        Moments& result) const;

  const Structure& structure_;
  bool markov_;
  std::unique_ptr<SiteCovariance> covariance_;
  std::vector<CurveSite> sites_;
  Vector known_;  // the known part of each point's error variance

  Cholesky factor_;
  Cholesky design_factor_;  // of X' V^-1 X
  Matrix basis_;            // orthonormal columns that span L^-1 X
  Vector coefficients_;     // of L^-1 y on them
  Vector residual_;         // what they leave of it
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_DENSE_DENSE_ROUTE_H
