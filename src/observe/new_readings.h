// A solver gives curves. A new reading of one is taken on a new individual, so
// under the kernel model it adds that individual's own term and the noise:
//
//   within^2 a(x) c(x, x') a(x') + noise^2 [the same reading].
#ifndef EVOCURVE_OBSERVE_NEW_READINGS_H
#define EVOCURVE_OBSERVE_NEW_READINGS_H

#include <memory>
#include <utility>

#include "solver/dense/site_covariance.h"

namespace evocurve {

class NewReadings final : public Route {
 public:
  // `along` gives c at a lone node, and `measured` is the data's axis.
  NewReadings(std::unique_ptr<Route> solver,
              std::unique_ptr<SiteCovariance> along, Axis measured, int threads)
      : solver_(std::move(solver)),
        along_(std::move(along)),
        measured_(std::move(measured)),
        threads_(threads) {}

  // These three add the errors: the first two if the query is for a reading.
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;
  bool leave_one_out(const Parameters& parameters, Moments& result) override;

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override {
    return solver_->score(parameters, criterion, order);
  }
  bool predict_mean(const Parameters& parameters, const Query& query,
                    Moments& result) override {
    return solver_->predict_mean(parameters, query, result);
  }
  bool point_errors(const Parameters& parameters, Moments& result) override {
    return solver_->point_errors(parameters, result);
  }

 private:
  void add_variances(const Parameters& parameters, const Axis& axis,
                     Panels& variance) const;

  std::unique_ptr<Route> solver_;
  std::unique_ptr<SiteCovariance> along_;
  Axis measured_;
  int threads_;
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_NEW_READINGS_H
