#include "learn/unshrunk.h"

#include "learn/scatter.h"

namespace evocurve {

Vector unshrunk_variances(const Lesson& lesson,
                          const Measurements& measurements,
                          const Matrix& design, const Structure& structure,
                          const std::vector<int>& node,
                          const Parameters& parameters) {
  const Learned& learned = lesson.learned;
  const ModeBasis& basis = learned.basis;
  Readings readings =
      readings_under(learned.layout, measurements, lesson.discounts.amendments);
  const Leaves leaves = leaves_about_mean(learned, design, readings);
  const Vector sizes = basis.loadings.colwise().squaredNorm();
  const double unit2 = learned.unit * learned.unit;
  TreePlan plan(structure, node);
  plan.set_branches(parameters);
  const ContrastScatter contrasts(
      plan, Terms(design).design, parameters.sigma2 / unit2,
      parameters.specific2 / unit2 + sizes.mean() / leaves.copies.array(),
      basis, leaves);
  const double share = contrasts.error_share();
  const Vector total = basis.variances.array() + share;
  const Scatter scatter = contrasts.expected(times(
      Matrix(basis.loadings * total.asDiagonal()), basis.loadings.transpose()));
  const Vector shown =
      less_error(row_dots(times(basis.analysis, scatter.sum), basis.analysis) /
                     scatter.count,
                 share, scatter.count);
  return sizes.dot(basis.variances) / sizes.dot(shown) * shown;
}

}  // namespace evocurve
