#include "learn/settings.h"

#include <algorithm>

#include "linalg/factor.h"
#include "observe/constants.h"

namespace evocurve {
namespace {

// At the knots, with a mean variance of 1.
Matrix shown_shapes(const Layout& layout, const Settings& settings, int term) {
  const Knots at{settings.shown_at, layout.knots.period};
  const Matrix& shown = settings.shown[term];
  Matrix result(layout.size(), shown.cols());
  for (int row = 0; row < layout.size(); ++row) {
    const int channel = layout.channel[row];
    const Stencil stencil = at.at(layout.x[row]).shifted(channel * at.size());
    for (Index k = 0; k < shown.cols(); ++k)
      result(row, k) = stencil.of(shown.col(k).data()) / layout.scale[channel];
  }
  const double variance = layout.mean_variance(result.rowwise().squaredNorm());
  return result / std::sqrt(variance + 1e-300);
}

// At most `most` shapes for each channel beside its constant: those that are
// `shown`, and the leading eigenvectors of R + Sigma, with each knot counting
// by its width. The latter are turned so that R is diagonal in them, and then
// Sigma is too.
TermShapes leading_shapes(const Learned& learned, const Matrix& shown,
                          double most) {
  const Layout& layout = learned.layout;
  const ModeBasis& basis = learned.basis;
  const Vector root = layout.widths.cwiseSqrt();
  const Matrix smooth =
      root.asDiagonal() * mean_correlation(layout) * root.asDiagonal();
  const Spectrum both = diagonalise(
      smooth + outer_square(root.asDiagonal() * basis.loadings *
                            basis.variances.cwiseSqrt().asDiagonal()));
  Index count = 1;
  while (count + shown.cols() < static_cast<Index>(most) * layout.channels() &&
         both.values.tail(layout.size() - count).sum() >
             constants.term_detail * both.values.sum())
    ++count;
  const Vector sd = both.values.head(count).cwiseSqrt();
  const Matrix white =
      both.vectors.leftCols(count) * sd.cwiseInverse().asDiagonal();
  const Spectrum turn =
      diagonalise(times(white.transpose(), times(smooth, white)));
  Matrix shapes(layout.size(), count + layout.channels() + shown.cols());
  shapes.rightCols(shown.cols()) = shown;
  shapes.leftCols(count) =
      times(Matrix(root.cwiseInverse().asDiagonal() *
                   both.vectors.leftCols(count) * sd.asDiagonal()),
            turn.vectors);
  for (int c = 0; c < layout.channels(); ++c)
    shapes.col(count + c) = (layout.channel.array() == c).cast<double>();
  TermShapes result{times(basis.analysis, shapes),
                    Matrix::Zero(shapes.cols(), kKinds)};
  result.variances.col(0).segment(count, layout.channels()).setOnes();
  result.variances.col(3).tail(shown.cols()).setOnes();
  result.variances.col(1).head(count) = turn.values;
  result.variances.col(2).head(count) = (1 - turn.values.array()).max(0);
  return result;
}

}  // namespace

bool Settings::holds(const Matrix& others, int least) const {
  bool sound = others.cols() == rows.cols() && others.allFinite();
  for (int k = 0; k < groupings() && sound; ++k) {
    const auto own = others.col(covariates() + slopes + k);
    sound = own.minCoeff() >= least && own.maxCoeff() <= levels[k];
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
    return leading_shapes(learned,
                          shown_shapes(learned.layout, settings, term++), most);
  };
  while (term < settings.slopes) {
    slope_shapes_.push_back(next_shapes(constants.term_shapes / 2));
    first_mode_.push_back(first_mode_.back() + slope_shapes_.back().size());
  }
  for (const int levels : settings.levels) {
    const double room =
        constants.shared_shapes / (levels * learned.layout.channels());
    shapes_.push_back(next_shapes(std::clamp(room, 1.0, constants.term_shapes)));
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
    for (int shape = 0; shape < size && level > 0; ++shape)
      columns.push_back(first_[k] + (level - 1) * size + shape);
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
