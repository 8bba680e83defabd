#include "learn/settings.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/factor.h"
#include "observe/constants.h"

namespace evocurve {
namespace {

// Orthonormal columns that span all of `first`, and then leading eigenvectors
// of the covariance, until they leave only the `share` of it or are `most`.
Matrix leading_span(const Matrix& first, const Matrix& covariance, double share,
                    Index most) {
  Matrix candidates(first.rows(), first.cols() + first.rows());
  candidates << first, diagonalise(covariance).vectors;
  Matrix span(first.rows(), 0);
  double left = covariance.trace();
  for (Index k = 0; k < candidates.cols(); ++k) {
    const bool enough =
        span.cols() >= most || left <= share * covariance.trace();
    if (k >= first.cols() && enough) break;
    Vector next = candidates.col(k).normalized();
    for (int pass = 0; pass < 2; ++pass)
      accumulate(-1, span, times(span.transpose(), next), next);
    if (next.norm() < 1e-6) continue;
    next.normalize();
    left -= next.dot(times(covariance, next).col(0));
    span.conservativeResize(Eigen::NoChange, span.cols() + 1);
    span.rightCols(1) = next;
  }
  return span;
}

// Each channel has a constant and at most `most` more shapes: those that are
// `shown`, and the leading eigenvectors of R + Sigma, with each knot counting
// by its width. The first columns make both R and Sigma diagonal.
TermShapes term_shapes(const Learned& learned, const Settings& settings,
                       int term, double most) {
  const Layout& layout = learned.layout;
  const ModeBasis& basis = learned.basis;
  const int channels = layout.channels();
  const Vector root = layout.widths.cwiseSqrt();
  const Matrix smooth =
      root.asDiagonal() * mean_correlation(layout) * root.asDiagonal();
  const Matrix both =
      smooth + outer_square(root.asDiagonal() * basis.loadings *
                            basis.variances.cwiseSqrt().asDiagonal());
  const Matrix shown = at_knots(layout, settings, settings.shown[term]);
  Matrix first(layout.size(), channels + shown.cols());
  for (int c = 0; c < channels; ++c)
    first.col(c) = (layout.channel.array() == c).cast<double>();
  const double variance =
      shown_variance(layout, settings, settings.shown[term]) + 1e-300;
  const double least =
      shown_variance(layout, settings, settings.least.col(term));
  first.rightCols(shown.cols()) = shown / std::sqrt(variance);
  first = scaled_rows(root, first);
  const double share = std::max(
      constants.term_detail * learned.errors.noise2 / std::max(variance, least),
      constants.unseen_detail);
  const Matrix span = leading_span(first, both, share,
                                   (1 + static_cast<Index>(most)) * channels);
  const Spectrum within =
      diagonalise(times(span.transpose(), times(both, span)));
  const Vector sd = within.values.cwiseSqrt();
  const Matrix white =
      times(span, within.vectors) * sd.cwiseInverse().asDiagonal();
  const Spectrum turn =
      diagonalise(times(white.transpose(), times(smooth, white)));
  const Index count = span.cols();
  TermShapes result{
      times(basis.analysis, scaled_rows(root.cwiseInverse(), span)),
      Matrix(count, count + first.cols()),
      Matrix::Zero(count + first.cols(), kKinds)};
  result.columns << times(within.vectors, scaled_rows(sd, turn.vectors)),
      times(span.transpose(), first);
  result.variances.col(kConstantKind).segment(count, channels).setOnes();
  result.variances.col(kSmoothKind).head(count) = turn.values;
  result.variances.col(kTaxaKind).head(count) =
      (1 - turn.values.array()).max(0);
  result.variances.col(kShownKind).tail(shown.cols()).setOnes();
  return result;
}

}  // namespace

Matrix at_knots(const Layout& layout, const Settings& settings,
                const ConstBlock& shown) {
  const Knots at{settings.shown_at, layout.knots.period};
  Matrix result(layout.size(), shown.cols());
  for (int row = 0; row < layout.size(); ++row) {
    const int channel = layout.channel[row];
    const Stencil stencil = at.at(layout.x[row]).shifted(channel * at.size());
    for (Index k = 0; k < shown.cols(); ++k)
      result(row, k) = stencil.of(shown.col(k).data()) / layout.scale[channel];
  }
  return result;
}

double shown_variance(const Layout& layout, const Settings& settings,
                      const ConstBlock& shown) {
  return layout.mean_variance(
      at_knots(layout, settings, shown).rowwise().squaredNorm());
}

bool Settings::holds(const Matrix& others, int lowest) const {
  bool sound = others.cols() == rows.cols() && others.allFinite();
  for (int k = 0; k < groupings() && sound; ++k) {
    const auto own = others.col(covariates() + slopes + k);
    sound = own.minCoeff() >= lowest && own.maxCoeff() <= levels[k];
  }
  return sound;
}

SettingTerms::SettingTerms(const Settings& settings, const Learned& learned,
                           const Terms& taxa)
    : settings_(settings),
      learned_(learned),
      taxa_(taxa),
      first_mode_{curve_modes()} {
  int term = 0;
  const auto next_shapes = [&](double most) {
    return term_shapes(learned, settings, term++, most);
  };
  while (term < settings.slopes) {
    // The modes of a tree are independent, so each column is one.
    TermShapes shapes = next_shapes(constants.term_shapes / 8);
    shapes.modes = times(shapes.modes, shapes.columns);
    shapes.columns.setIdentity(shapes.size(), shapes.size());
    slope_shapes_.push_back(std::move(shapes));
    first_mode_.push_back(first_mode_.back() + slope_shapes_.back().size());
  }
  for (const int levels : settings.levels) {
    const double room =
        constants.shared_shapes / (levels * learned.layout.channels());
    shapes_.push_back(
        next_shapes(std::clamp(room - 1, 1.0, constants.term_shapes)));
    first_.push_back(first_.back() +
                     levels * static_cast<int>(shapes_.back().size()));
  }
}

Setting SettingTerms::setting(const Vector& design, const Vector& row) const {
  const Index count = settings_.covariates();
  const int groupings = settings_.groupings();
  Setting result{Vector(terms()), row.segment(count, settings_.slopes),
                 row.segment(count + settings_.slopes, groupings),
                 row.tail(groupings)};
  result.design << design, row.head(count);
  return result;
}

std::vector<Readings::Range> SettingTerms::individuals(
    Readings::Range all) const {
  const bool linked = learned_.errors.within_root.cols() > 0;
  std::vector<Readings::Range> result;
  for (int k = all.begin; k < all.end; ++k) {
    if (!linked || k == all.begin ||
        settings_.individual[k] != settings_.individual[k - 1]) {
      result.push_back({k, k});
    }
    ++result.back().end;
  }
  return result;
}

void SettingTerms::add_columns(const Setting& setting,
                               std::vector<int>& columns) const {
  for (int k = 0; k < settings_.groupings(); ++k) {
    const auto level = static_cast<int>(setting.levels[k]);
    const auto size = static_cast<int>(shapes_[k].size());
    const int first = first_[k] + (level - 1) * size;
    const auto place = std::lower_bound(columns.begin(), columns.end(), first);
    if (level == 0 || (place != columns.end() && *place == first)) continue;
    const auto added = columns.insert(place, size, 0);
    std::iota(added, added + size, first);
  }
}

Index SettingTerms::place_of(const Setting& setting, int grouping,
                             const std::vector<int>& columns) const {
  const auto level = static_cast<Index>(setting.levels[grouping]);
  return std::lower_bound(
             columns.begin(), columns.end(),
             first_[grouping] + (level - 1) * shapes_[grouping].size()) -
         columns.begin();
}

template <class Visit>
void SettingTerms::each_term(const Setting& setting,
                             const std::vector<int>& columns,
                             const Visit& visit) const {
  const auto term = [&](Index first, double weight, const TermShapes* shapes) {
    if (weight != 0) visit(first, weight, shapes);
  };
  term(0, setting.own, nullptr);
  for (int s = 0; s < settings_.slopes; ++s)
    term(first_mode_[s], setting.slopes[s], &slope_shapes_[s]);
  for (Index j = 0; j < terms(); ++j)
    term((1 + j) * modes(), setting.design[j], nullptr);
  for (int k = 0; k < settings_.groupings(); ++k) {
    if (setting.levels[k] == 0) continue;
    term(modes() + mean_size() + place_of(setting, k, columns),
         setting.weights[k], &shapes_[k]);
  }
}

Matrix SettingTerms::gather(const Setting& setting,
                            const std::vector<int>& columns,
                            const ConstBlock& xi) const {
  Matrix result = Matrix::Zero(curve_modes(), xi.cols());
  each_term(setting, columns,
            [&](Index first, double weight, const TermShapes* shapes) {
              if (shapes == nullptr) {
                result += weight * xi.middleRows(first, curve_modes());
              } else {
                accumulate(weight, shapes->modes,
                           xi.middleRows(first, shapes->size()), result);
              }
            });
  return result;
}

void SettingTerms::spread(const Setting& setting,
                          const std::vector<int>& columns,
                          const ConstBlock& values, Block xi) const {
  each_term(setting, columns,
            [&](Index first, double weight, const TermShapes* shapes) {
              if (shapes == nullptr) {
                xi.middleRows(first, curve_modes()) += weight * values;
              } else {
                accumulate(weight, shapes->modes.transpose(), values,
                           xi.middleRows(first, shapes->size()));
              }
            });
}

Readings readings_by_setting(const Layout& layout, const Measurements& adjusted,
                             const Settings& settings) {
  return readings_under(layout, adjusted.with(settings.y, settings.of_point));
}

}  // namespace evocurve
