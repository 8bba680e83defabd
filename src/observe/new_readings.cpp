#include "observe/new_readings.h"

#include <cmath>

#include "solver/point_route.h"

namespace evocurve {

void NewReadings::add_variances(const Parameters& parameters, const Axis& axis,
                                Panels& variance) const {
  const Vector added =
      parameters.within2 * axis.amplitude.array().square() + parameters.noise2;
  parallel_for(variance.count(), threads_, [&](int panel, int /*thread*/) {
    const Lanes own = lanes_of(added, panel);
    Lanes* values = variance.panel(panel);
    for (int row = 0; row < variance.rows(); ++row) values[row] += own;
  });
}

bool NewReadings::predict(const Parameters& parameters, const Query& query,
                          Moments& result) {
  if (!solver_->predict(parameters, query, result)) return false;
  if (query.reading) add_variances(parameters, query.axis, result.variance);
  return true;
}

bool NewReadings::leave_one_out(const Parameters& parameters, Moments& result) {
  if (!solver_->leave_one_out(parameters, result)) return false;
  add_variances(parameters, measured_, result.variance);
  return true;
}

bool NewReadings::draw_errors(const Parameters& parameters, const Query& query,
                              int count, const NormalSource& normals,
                              Panels& result) {
  if (!solver_->draw_errors(parameters, query, count, normals, result))
    return false;
  if (!query.reading) return true;
  Matrix errors = result.matrix();
  if (parameters.within2 > 0) {
    // An individual's term is drawn as the specific part of a lone node.
    Parameters own = parameters;
    own.sigma2 = 0;
    own.specific2 = parameters.within2;
    errors += simulate(*along_, own, {{0}, Matrix(), query.axis, Layer::kCurve},
                       result.rows(), normals)
                  .matrix();
  }
  if (parameters.noise2 > 0) {
    errors += std::sqrt(parameters.noise2) *
              normal_matrix(normals, errors.rows(), errors.cols());
  }
  result = Panels(errors, threads_);
  return true;
}

}  // namespace evocurve
