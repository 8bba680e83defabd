// Channels that share one kernel model, with a covariance L L' that multiplies
// all of it. The readings Y that were taken together, times L^-T, are then
// independent sets of curves, the parts. Each part has a route of its own, and
// their results are mixed back by L, with the channels side by side.
#ifndef EVOCURVE_OBSERVE_CHANNELS_H
#define EVOCURVE_OBSERVE_CHANNELS_H

#include <functional>
#include <memory>
#include <vector>

#include "solver/data.h"

namespace evocurve {

class Channels final : public Route {
 public:
  // The route must copy what it needs of the data.
  using Opener = std::function<std::unique_ptr<Route>(const Data&)>;

  // Each row of `matched` holds points of `data` that were measured together,
  // one in each channel. `root` is L.
  Channels(const Data& data, Eigen::MatrixXi matched, Matrix root,
           const Opener& open);

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool predict_mean(const Parameters& parameters, const Query& query,
                    Moments& result) override;
  bool leave_one_out(const Parameters& parameters, Moments& result) override;
  bool point_errors(const Parameters& parameters, Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

 private:
  // Mixes what `solve` leaves for each part; its variances only if asked.
  bool mix(const std::function<bool(Route&, Moments&)>& solve, bool variances,
           Moments& result);

  Eigen::MatrixXi matched_;
  Matrix root_;
  Index coefficients_;  // of one part's mean
  std::vector<std::unique_ptr<Route>> parts_;
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_CHANNELS_H
