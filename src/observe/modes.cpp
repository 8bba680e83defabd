#include "observe/modes.h"

#include "linalg/factor.h"

namespace evocurve {
namespace {

Matrix sandwich(const Matrix& outer, const Matrix& inner) {
  Matrix result = Matrix::Zero(outer.cols(), outer.cols());
  accumulate(1, outer.transpose(), times(inner, outer), result, Fill::kLower);
  mirror(result);
  return result;
}

Shortfall shortfall_of(const ReducedCurves& curves, int curve,
                       const Matrix& information) {
  const Readings& readings = curves.readings;
  const double copies = readings.copies(curve);
  Evidence own = readings.evidence(curve, 1, curves.span);
  const double scale = copies * information.diagonal().maxCoeff();
  const Matrix root =
      covariance_root(copies * information - own.precision, 1e3 * scale);
  Matrix reach = times(root.transpose(), curves.noise_shape, 1 / copies);
  Matrix rest_root = covariance_root(
      Matrix::Identity(root.cols(), root.cols()) - times(reach, root), 1e3);
  // A knot in a gap takes the average's value, though any would do.
  accumulate(-1, own.precision, curves.average, own.shift);
  own.precision.diagonal().array() += 1e-12 * scale;
  const Vector values =
      curves.average +
      regular(Cholesky::of(std::move(own.precision), 0)).solve(own.shift);
  return {std::move(reach), std::move(rest_root), values,
          readings.squares_about(curve, curves.span.values(values).data())};
}

// The three forms of one curve's evidence about its taxon's modes. Each adds
// its h to `shift`.
ModeMessage as_nearly_whole(const Shortfall& lacking, double copies,
                            const Errors& errors, const ModeBasis& basis,
                            Eigen::Ref<Vector> shift) {
  ModeMessage result;
  result.reset(shift.size(), 0);
  result.diagonal.setConstant(copies);
  result.sign = -1;
  Matrix columns = times(basis.analysis, lacking.reach.transpose(),
                         std::sqrt(copies * errors.noise2));
  Matrix system = outer_square(lacking.rest_root);
  accumulate(1, columns.transpose(), columns, system, Fill::kLower);
  result.root =
      std::sqrt(copies) *
      regular(Cholesky::of(std::move(system))).whitened(std::move(columns));
  result.mean_root.resize(0, result.root.cols());
  shift += result.weigh(times(basis.analysis, lacking.values));
  return result;
}

ModeMessage as_points(const Readings& readings, int curve, const Errors& errors,
                      const ModeBasis& basis, Eigen::Ref<Vector> shift) {
  const Readings::Range range = readings.points_of(curve);
  const Index modes = shift.size();
  // A column for each point: its loadings and its value, and then its loadings
  // on the individual's term.
  Matrix columns = Matrix::Zero(modes + 1, range.size());
  Matrix within = Matrix::Zero(errors.within_root.cols(), range.size());
  for (int k = 0; k < range.size(); ++k) {
    const Stencil& stencil = readings.stencil(range.begin + k);
    const double scale =
        1 / std::sqrt(errors.noise2 + readings.known(range.begin + k));
    for (int j = 0; j < 4; ++j) {
      const double weight = scale * stencil.weight[j];
      columns.col(k).head(modes) +=
          weight * basis.loadings.row(stencil.knot[j]).transpose();
      within.col(k) +=
          weight * errors.within_root.row(stencil.knot[j]).transpose();
    }
    columns(modes, k) = scale * readings.y(range.begin + k);
  }
  if (within.rows() > 0) {
    Matrix system = outer_square(within.transpose());
    system.diagonal().array() += 1;
    columns =
        regular(Cholesky::of(std::move(system))).whitened(std::move(columns));
  }
  ModeMessage result;
  result.reset(modes, 0);
  result.root = columns.topRows(modes);
  result.mean_root.resize(0, range.size());
  shift += times(result.root, columns.row(modes).transpose());
  return result;
}

ModeMessage as_full(const ReducedCurves& curves, int curve,
                    const Errors& errors, const ModeBasis& basis,
                    Eigen::Ref<Vector> shift) {
  const Matrix& root = errors.within_root;
  Evidence own = curves.readings.evidence(curve, errors.noise2, curves.span);
  if (root.cols() > 0) {
    Matrix seen = times(own.precision, root);
    Matrix system = times(root.transpose(), seen);
    system.diagonal().array() += 1;
    const Cholesky factor = regular(Cholesky::of(std::move(system)));
    seen = factor.whitened(std::move(seen));
    const Matrix moved = factor.whitened(times(own.shift.transpose(), root));
    accumulate(-1, seen, moved.transpose(), own.shift);
    accumulate(-1, seen, seen.transpose(), own.precision);
  }
  own = in_terms_of(own, basis.loadings);
  ModeMessage result;
  result.reset(shift.size(), 0);
  result.precision = std::move(own.precision);
  shift += own.shift;
  return result;
}

}  // namespace

CurveEvidence::CurveEvidence(const ReducedCurves& curves, const Errors& errors,
                             const ModeBasis& basis)
    : curves_(curves),
      errors_(errors),
      basis_(basis),
      spanned_errors_{errors.noise2,
                      curves.span.coordinates(errors.within_root)},
      spanned_{curves.span.coordinates(basis.loadings),
               curves.span.sums(basis.analysis.transpose()).transpose(),
               Vector()} {}

ModeMessage CurveEvidence::of(int curve,
                              const Eigen::Ref<Vector>& shift) const {
  const Readings& readings = curves_.readings;
  const std::optional<Shortfall>& lacking = curves_.shortfalls[curve];
  const int copies = readings.copies(curve);
  if (lacking && (copies == 1 || errors_.within_root.cols() == 0))
    return as_nearly_whole(*lacking, copies, errors_, spanned_, shift);
  return readings.points_of(curve).size() <= shift.size()
             ? as_points(readings, curve, errors_, basis_, shift)
             : as_full(curves_, curve, spanned_errors_, spanned_, shift);
}

ModeBasis white_basis(const Matrix& error) {
  const Cholesky factor = regular(Cholesky::of(error));
  return {factor.whitened(error), factor.inverse_root().transpose(), Vector()};
}

ModeBasis diagonal_basis(const ModeBasis& white, const Matrix& covariance) {
  const Spectrum spectrum =
      diagonalise(sandwich(white.analysis.transpose(), covariance));
  return {times(white.loadings, spectrum.vectors),
          times(spectrum.vectors.transpose(), white.analysis), spectrum.values};
}

void Leaves::subtract(const Matrix& means) {
  for (int taxon = 0; taxon < size(); ++taxon) {
    if (is_whole(taxon)) {
      shift.col(taxon) -= copies[taxon] * means.col(taxon);
    } else {
      shift.col(taxon) -= partial[taxon]->weigh(means.col(taxon));
    }
  }
}

Evidence in_terms_of(const Evidence& evidence, const Matrix& root) {
  return {sandwich(root, evidence.precision),
          times(root.transpose(), evidence.shift)};
}

ReducedCurves::ReducedCurves(const Readings& all, Span allowed,
                             const Vector& rough_mean)
    : readings(all),
      span(std::move(allowed)),
      average(span.coordinates(rough_mean)),
      noise_shape(span.noise_shape()),
      whole_values(span.sums(all.whole_sums())),
      shortfalls(all.curves()) {
  if (!noise_shape.isIdentity(0))
    whole_values = times(noise_shape, whole_values);
  Matrix information;
  for (int curve = 0; curve < all.curves(); ++curve) {
    const Readings::Range range = all.points_of(curve);
    const bool lacks_little =
        !all.is_whole(curve) && all.is_plain(curve) &&
        Index{2} * range.size() > Index{all.copies(curve)} * all.cells();
    if (!lacks_little) continue;
    if (information.size() == 0)
      information = span.precision(whole_band(span.layout()));
    shortfalls[curve] = shortfall_of(*this, curve, information);
  }
}

Leaves::Leaves(const ReducedCurves& curves, const Errors& errors,
               const ModeBasis& basis)
    : partial(curves.readings.taxa()),
      copies(curves.readings.taxa()),
      shift(Matrix::Zero(basis.loadings.cols(), copies.size())) {
  const Readings& readings = curves.readings;
  for (int taxon = 0; taxon < size(); ++taxon) {
    const Readings::Range range = readings.curves_of(taxon);
    copies[taxon] = readings.taxon_copies(taxon);
    for (int curve = range.begin; curve < range.end; ++curve) {
      shift.col(taxon) +=
          readings.copies(curve) * curves.whole_values.col(curve);
    }
  }
  const CurveEvidence evidence(curves, errors, basis);
  shift = times(evidence.analysis(), shift);
  MeanEvidence none;
  for (int taxon = 0; taxon < size(); ++taxon) {
    if (readings.is_whole_taxon(taxon)) continue;
    const Readings::Range range = readings.curves_of(taxon);
    ModeMessage& message = partial[taxon].emplace();
    message.reset(shift.rows(), 0);
    for (int curve = range.begin; curve < range.end; ++curve) {
      if (readings.is_whole(curve)) {
        message.diagonal.array() += 1;
      } else {
        message.join(evidence.of(curve, shift.col(taxon)), 1, none);
      }
    }
    message.complete();
  }
}

bool Leaves::above(int taxon, const Vector& variances,
                   ModeMessage& message) const {
  if (is_whole(taxon)) {
    message.kept = 1 / (1 + copies[taxon] * variances.array());
    message.diagonal = copies[taxon] * message.kept;
    return true;
  }
  MeanEvidence none;
  message = *partial[taxon];
  return message.cross_branch(variances, none);
}

ModeMessage Leaves::alone(int taxon, const Vector& variances,
                          Vector& passed) const {
  ModeMessage message;
  if (!above(taxon, variances, message)) throw SingularCovariance();
  passed = shift.col(taxon);
  message.pass(variances, passed);
  return message;
}

bool Leaves::prune(const Vector& variances, const Parameters& parameters,
                   ModeTree& tree) const {
  const auto source = [&](int taxon, const Vector& gained,
                          ModeMessage& message) {
    return above(taxon, gained, message);
  };
  if (!tree.prune(variances, parameters, source)) return false;
  tree.solve([&](int taxon, const Vector& gained, const ModeMessage& message,
                 Eigen::Ref<Vector> passed, Vector& /*moments*/) {
    passed = shift.col(taxon);
    message.pass(gained, passed);
  });
  return true;
}

}  // namespace evocurve
