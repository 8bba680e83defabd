#include "learn/setting_evidence.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/factor.h"
#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// A root of a curve's J at the knots, with no more columns than knots.
Matrix evidence_root(const Readings& readings, int curve,
                     const Learned& learned, Vector& shift) {
  const double noise2 = learned.errors.noise2;
  const Readings::Range range = readings.points_of(curve);
  if (range.size() > shift.size()) {
    const Evidence own =
        readings.evidence(curve, noise2, Span(learned.layout, Matrix()));
    shift = own.shift;
    return graded_root(own.precision);
  }
  Matrix root = Matrix::Zero(shift.size(), range.size());
  shift.setZero();
  for (int point = range.begin; point < range.end; ++point) {
    const double weight = 1 / (noise2 + readings.known(point));
    const Stencil& stencil = readings.stencil(point);
    stencil.spread(std::sqrt(weight), root.col(point - range.begin).data());
    stencil.spread(weight * readings.y(point), shift.data());
  }
  return root;
}

}  // namespace

SettingEvidence::SettingEvidence(const SettingTerms& terms,
                                 const Readings& readings,
                                 const Learned& learned, const Matrix& design)
    : terms_(terms) {
  const Index beta = terms.mean_size() + terms.shared_size();
  taxa_.messages.resize(readings.taxa());
  taxa_.shared.resize(readings.taxa());
  taxa_.mean.size = terms.mean_size();
  taxa_.mean.diagonals.setZero(terms.modes(), terms.terms() * terms.terms());
  taxa_.shared_gram.setZero(beta, terms.shared_size());
  shift_.setZero(terms.modes() * readings.taxa() + beta);
  const ReducedCurves curves(readings,
                             Span(learned.layout, learned.basis.loadings),
                             Vector::Zero(learned.layout.size()));
  const CurveEvidence of_curves(curves, learned.errors, learned.basis);
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const auto [begin, end] = readings.curves_of(taxon);
    std::vector<int>& columns = taxa_.shared[taxon].columns;
    for (int curve = begin; curve < end; ++curve) {
      settings_.push_back(
          terms.setting(design.row(taxon), terms.settings().rows.row(curve)));
      terms.add_columns(settings_.back(), columns);
    }
    add_taxon(taxon, curves, of_curves, learned);
  }
  if (taxa_.mean.gram.size() > 0) mirror(taxa_.mean.gram);
}

Index SettingEvidence::local_size(int taxon) const {
  return terms_.modes() + terms_.mean_size() +
         static_cast<Index>(taxa_.shared[taxon].columns.size());
}

// A curve that is all of its individual has the cheap forms of modes.h, unless
// there are slopes.
void SettingEvidence::add_taxon(int taxon, const ReducedCurves& curves,
                                const CurveEvidence& of_curves,
                                const Learned& learned) {
  SharedCross& shared = taxa_.shared[taxon];
  shared.cross.setZero(terms_.modes(),
                       static_cast<Index>(shared.columns.size()));
  taxa_.messages[taxon].reset(terms_.modes(), terms_.terms());
  Vector shift = Vector::Zero(local_size(taxon));
  for (const Readings::Range own :
       terms_.individuals(curves.readings.curves_of(taxon))) {
    count_work(static_cast<double>(shift.size() * shift.size()));
    if (own.size() == 1 && terms_.settings().slopes == 0) {
      add_curve(taxon, own.begin, curves, of_curves, shift);
    } else {
      add_individual(taxon, own, curves.readings, learned, shift);
    }
  }
  taxa_.messages[taxon].complete();
  add_local(taxon, shift, shift_);
}

void SettingEvidence::add_curve(int taxon, int curve,
                                const ReducedCurves& curves,
                                const CurveEvidence& of_curves, Vector& shift) {
  const Setting& setting = settings_[curve];
  const std::vector<int>& columns = taxa_.shared[taxon].columns;
  Vector own = times(of_curves.analysis(), curves.whole_values.col(curve));
  ModeMessage message;
  if (curves.readings.is_whole(curve)) {
    message.reset(own.size(), 0);
    message.diagonal.setOnes();
  } else {
    message = of_curves.of(curve, own);
  }
  terms_.spread(setting, columns, own, shift);
  for (int k = 0; k < terms_.settings().groupings(); ++k) {
    const Matrix& shapes = terms_.shapes(k).modes;
    Matrix pulled = Matrix::Zero(shift.size(), shapes.cols());
    terms_.spread(setting, columns, setting.weights[k] * message.weigh(shapes),
                  pulled);
    add_shared(taxon, terms_.place_of(setting, k, columns), pulled);
  }
  message.attach_mean(setting.design, taxa_.mean);
  taxa_.messages[taxon].join(message, 1, taxa_.mean);
}

// With J = R R' for its curves' readings and the noise alone, the individual's
// own term has the loadings A = W' R on them, and they are whitened by I + A'
// A.
void SettingEvidence::add_individual(int taxon, Readings::Range own,
                                     const Readings& readings,
                                     const Learned& learned, Vector& shift) {
  const std::vector<int>& columns = taxa_.shared[taxon].columns;
  const Matrix& within = learned.errors.within_root;
  const auto analysis = learned.basis.loadings.transpose();
  Matrix roots(within.rows(), 0);
  Matrix rows(shift.size(), 0);
  Vector total = Vector::Zero(within.rows());
  Vector sums = total;
  for (int curve = own.begin; curve < own.end; ++curve) {
    const Matrix root = evidence_root(readings, curve, learned, sums);
    total += sums;
    terms_.spread(settings_[curve], columns, times(analysis, sums), shift);
    const Index count = roots.cols() + root.cols();
    roots.conservativeResize(Eigen::NoChange, count);
    roots.rightCols(root.cols()) = root;
    rows.conservativeResize(Eigen::NoChange, count);
    rows.rightCols(root.cols()).setZero();
    terms_.spread(settings_[curve], columns, times(analysis, root),
                  rows.rightCols(root.cols()));
  }
  if (within.cols() > 0) {
    const Matrix loadings = times(roots.transpose(), within);
    Matrix system = outer_square(loadings);
    system.diagonal().array() += 1;
    const Cholesky factor = regular(Cholesky::of(std::move(system)));
    accumulate(-1, rows,
               factor.solve(times(loadings, times(within.transpose(), total))),
               shift);
    rows = factor.whitened(std::move(rows));
  }
  const auto shared = rows.bottomRows(static_cast<Index>(columns.size()));
  for (Index first = 0; first < shared.rows();) {
    Index last = first;
    while (last < shared.rows() && !shared.row(last).isZero(0)) ++last;
    add_shared(taxon, first,
               times(rows, shared.middleRows(first, last - first).transpose()));
    first = last + 1;
  }
  ModeMessage message;
  message.reset(terms_.modes(), terms_.terms());
  message.root = rows.topRows(terms_.modes());
  message.mean_root = rows.middleRows(terms_.modes(), terms_.mean_size());
  taxa_.messages[taxon].join(message, 1, taxa_.mean);
}

void SettingEvidence::add_shared(int taxon, Index first,
                                 const ConstBlock& columns) {
  SharedCross& shared = taxa_.shared[taxon];
  const Index mean = terms_.mean_size();
  shared.cross.middleCols(first, columns.cols()) +=
      columns.topRows(terms_.modes());
  for (Index k = 0; k < columns.cols(); ++k) {
    const auto from = columns.col(k).tail(columns.rows() - terms_.modes());
    auto to = taxa_.shared_gram.col(shared.columns[first + k]);
    to.head(mean) += from.head(mean);
    for (Index j = mean; j < from.size(); ++j)
      to[mean + shared.columns[j - mean]] += from[j];
  }
}

Matrix SettingEvidence::local(int taxon, const ConstBlock& latent) const {
  const Index modes = terms_.modes();
  const Index mean = terms_.mean_size();
  const Index shared = latent.rows() - terms_.shared_size();
  Matrix xi(local_size(taxon), latent.cols());
  Index row = modes + mean;
  xi.topRows(row) << latent.middleRows(taxon * modes, modes),
      latent.middleRows(shared - mean, mean);
  for (const int column : taxa_.shared[taxon].columns)
    xi.row(row++) = latent.row(shared + column);
  return xi;
}

void SettingEvidence::add_local(int taxon, const ConstBlock& xi,
                                Block latent) const {
  const Index modes = terms_.modes();
  const Index mean = terms_.mean_size();
  const Index shared = latent.rows() - terms_.shared_size();
  latent.middleRows(taxon * modes, modes) += xi.topRows(modes);
  latent.middleRows(shared - mean, mean) += xi.middleRows(modes, mean);
  Index row = modes + mean;
  for (const int column : taxa_.shared[taxon].columns)
    latent.row(shared + column) += xi.row(row++);
}

Matrix SettingEvidence::weigh(const ConstBlock& latent) const {
  const Index modes = terms_.modes();
  const Index mean = terms_.mean_size();
  const Index shared = terms_.shared_size();
  const auto all = latent.bottomRows(mean + shared);
  const auto beta = all.topRows(mean);
  Matrix result = Matrix::Zero(latent.rows(), latent.cols());
  auto moments = result.middleRows(latent.rows() - all.rows(), mean);
  taxa_.mean.weigh(beta, moments);
  accumulate(1, taxa_.shared_gram.topRows(mean), all.bottomRows(shared),
             moments);
  accumulate(1, taxa_.shared_gram.transpose(), all, result.bottomRows(shared));
  Matrix pulled;
  Matrix seen;
  for (int taxon = 0; taxon < static_cast<int>(taxa_.messages.size());
       ++taxon) {
    const ModeMessage& message = taxa_.messages[taxon];
    const Matrix& cross = taxa_.shared[taxon].cross;
    const Matrix xi = local(taxon, latent);
    const auto curve = xi.topRows(modes);
    Matrix own = Matrix::Zero(xi.rows(), xi.cols());
    message.pull(curve, beta, pulled, seen);
    accumulate(1, cross, xi.bottomRows(cross.cols()), pulled);
    own.topRows(modes) = pulled;
    message.take_cross(-curve, own.middleRows(modes, mean));
    if (message.root.size() > 0) {
      accumulate(message.sign, message.mean_root,
                 times(message.mean_root.transpose(), beta),
                 own.middleRows(modes, mean));
    }
    accumulate(1, cross.transpose(), curve, own.bottomRows(cross.cols()));
    add_local(taxon, own, result);
  }
  return result;
}

}  // namespace evocurve
