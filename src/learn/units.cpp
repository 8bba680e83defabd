#include "learn/units.h"

#include <cmath>
#include <vector>

#include "observe/constants.h"

namespace evocurve {
namespace {

// The sum of each channel's values.
Vector channel_sums(const Layout& layout, const Vector& values) {
  return Vector::NullaryExpr(layout.channels(), [&](Index c) {
    return values.segment(layout.first[c], layout.own[c].size()).sum();
  });
}

// What the average leaves of the readings nearest each knot: their squares, and
// their number less their leverages.
struct Residuals {
  Vector average;
  Vector squares;
  Vector df;

  Vector variances(const Layout& layout) const {  // of each channel
    return channel_sums(layout, squares)
        .cwiseQuotient(channel_sums(layout, df));
  }
};

// The knot nearest each cell.
std::vector<int> nearest_knots(const Readings& readings, const Layout& layout) {
  std::vector<int> result;
  for (int channel = 0; channel < layout.channels(); ++channel) {
    for (int k = 0; k < readings.positions(); ++k) {
      result.push_back(layout.first[channel] +
                       nearest_place(layout.own[channel].x, readings.x()[k]));
    }
  }
  return result;
}

// Regresses what is `left` near each knot on the terms, and takes that out too.
void take_effects(const Readings& readings, const std::vector<int>& nearest,
                  const Terms& terms, const Vector& left,
                  Residuals& residuals) {
  const Index size = residuals.df.size();
  Matrix counts = Matrix::Zero(readings.taxa(), size);
  Matrix means = counts;
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const auto [begin, end] = readings.points_of_taxon(taxon);
    for (int point = begin; point < end; ++point) {
      const int knot = nearest[readings.cell(point)];
      means(taxon, knot) +=
          (left[point] - means(taxon, knot)) / ++counts(taxon, knot);
    }
  }
  residuals.squares.setZero();
  for (Index knot = 0; knot < size; ++knot) {
    const Matrix weighted = counts.col(knot).asDiagonal() * terms.design;
    const Matrix gram = times(weighted.transpose(), terms.design);
    const Matrix ridge = 1e-9 * (gram.trace() + 1) *
                         Matrix::Identity(terms.size(), terms.size());
    const Matrix inverse = regular(Cholesky::of(gram + ridge)).inverse();
    means.col(knot) =
        times(terms.design,
              times(inverse, times(weighted.transpose(), means.col(knot))));
    residuals.df[knot] = counts.col(knot).sum() - inner(inverse, gram);
  }
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const auto [begin, end] = readings.points_of_taxon(taxon);
    for (int point = begin; point < end; ++point) {
      const int knot = nearest[readings.cell(point)];
      residuals.squares[knot] += std::pow(left[point] - means(taxon, knot), 2);
    }
  }
}

// `y` stands for the readings' values.
Residuals residuals_of(const Readings& readings, const Layout& layout,
                       const Eigen::Ref<const Vector>& y, const Terms& terms) {
  const Index size = layout.size();
  const Index cells = Index{readings.positions()} * readings.channels();
  Vector counts = Vector::Zero(cells);
  Vector totals = counts;
  std::vector<int> example(cells);  // a point in each cell
  for (int point = 0; point < readings.size(); ++point) {
    ++counts[readings.cell(point)];
    totals[readings.cell(point)] += y[point];
    example[readings.cell(point)] = point;
  }
  Residuals result{Vector::Zero(size), Vector::Zero(size), Vector::Zero(size)};
  Matrix inverse = Matrix::Zero(size, size);
  if (terms.constant) {
    // The ridge is for knots without readings, and is then taken out again.
    constexpr double kRidge = 1e-6;
    Matrix gram = kRidge * Matrix::Identity(size, size);
    Vector sums = Vector::Zero(size);
    for (Index cell = 0; cell < cells; ++cell) {
      add_square(readings.stencil(example[cell]), counts[cell], gram);
      readings.stencil(example[cell]).spread(totals[cell], sums.data());
    }
    inverse = regular(Cholesky::of(gram, 0)).inverse();
    for (int step = 0; step < 3; ++step)
      result.average = times(inverse, Vector(sums + kRidge * result.average));
  }
  const std::vector<int> nearest = nearest_knots(readings, layout);
  Vector squares = Vector::Zero(cells);
  const Vector fitted = Vector::NullaryExpr(cells, [&](Index cell) {
    return readings.stencil(example[cell]).of(result.average.data());
  });
  Vector left(readings.size());
  for (int point = 0; point < readings.size(); ++point) {
    left[point] = y[point] - fitted[readings.cell(point)];
    squares[readings.cell(point)] += left[point] * left[point];
  }
  for (Index cell = 0; cell < cells; ++cell) {
    const Stencil& stencil = readings.stencil(example[cell]);
    const int knot = nearest[cell];
    double leverage = 0;
    for (int k = 0; k < 4; ++k)
      leverage += stencil.weight[k] * stencil.of(&inverse(0, stencil.knot[k]));
    result.squares[knot] += squares[cell];
    result.df[knot] += counts[cell] * (1 - leverage);
  }
  if (terms.size() > (terms.constant ? 1 : 0))
    take_effects(readings, nearest, terms, left, result);
  // Curves that share no x have only their spread about a level.
  if (terms.size() > 0 && channel_sums(layout, result.df).minCoeff() < 0.5)
    return residuals_of(readings, layout, y, Terms(Matrix(0, 0)));
  return result;
}

// Sums over a Gaussian window about each knot.
Eigen::ArrayXd smoothed(const Layout& layout, const Vector& values) {
  Eigen::ArrayXd sums = values;
  for (int c = 0; c < layout.channels(); ++c) {
    const Knots& knots = layout.own[c];
    const double width = constants.amplitude_width * knots.span();
    for (int j = 0, first = layout.first[c]; j < knots.size(); ++j) {
      for (int i = 0; i < j; ++i) {
        const double apart = knots.distance(knots.x[i], knots.x[j]) / width;
        const double window = apart < 9 ? std::exp(-apart * apart / 2) : 0;
        sums[first + i] += window * values[first + j];
        sums[first + j] += window * values[first + i];
      }
    }
  }
  return sums;
}

// Each window also holds one reading with its channel's variance.
Vector log_amplitude(const Layout& layout, const Residuals& residuals) {
  const Vector pooled = layout.for_each_knot(residuals.variances(layout));
  return ((smoothed(layout, residuals.squares) / (pooled.array() + 1e-290) +
           1) /
          (smoothed(layout, residuals.df) + 1))
             .log() /
         2;
}

// Fits eta = m + h (1 + power m), for a smooth m and each curve's h, by
// alternating least squares. Takes the heights out of `y`, and gives their
// shape with a mean square of 1. All are in the layout's units.
Vector take_heights(const Readings& readings, const Layout& layout,
                    double power, Vector& y) {
  const Vector level = layout.for_each_knot(
      (1 + power * layout.centre.array()).matrix().cwiseQuotient(layout.scale));
  const std::vector<int> nearest = nearest_knots(readings, layout);
  const Vector given = y;
  Vector mean = Vector::Zero(layout.size());
  Vector shape = level;
  for (int round = 0; round < 8; ++round) {
    Vector sums = Vector::Zero(layout.size());
    Vector weights = sums;
    for (int curve = 0; curve < readings.curves(); ++curve) {
      const auto [begin, end] = readings.points_of(curve);
      double product = 0;
      double squares = 1e-290;
      for (int point = begin; point < end && round > 0; ++point) {
        const int knot = nearest[readings.cell(point)];
        product += shape[knot] * (given[point] - mean[knot]);
        squares += shape[knot] * shape[knot];
      }
      const double height = product / squares;
      const double factor = 1 + power * height;
      for (int point = begin; point < end; ++point) {
        const int knot = nearest[readings.cell(point)];
        y[point] = given[point] - height * shape[knot];
        sums[knot] += factor * (given[point] - height * level[knot]);
        weights[knot] += factor * factor;
      }
    }
    mean = smoothed(layout, sums) / (smoothed(layout, weights) + 1e-290);
    shape = level + power * mean;
  }
  return shape / std::sqrt(layout.mean_variance(shape.cwiseAbs2()));
}

}  // namespace

Marginals set_units(const LearnOptions& options, const Terms& terms,
                    const Reduction& reduction, Readings& readings,
                    Learned& learned) {
  const int channels = readings.channels();
  const Vector& x = readings.x();
  const bool closed = options.period > x[x.size() - 1] - x[0];
  Layout& layout = learned.layout = {
      x,
      {reduction.knots, closed ? options.period : 0},
      terms.constant ? readings.channel_means() : Vector::Zero(channels),
      Vector::Ones(channels),
      reduction.cells};
  layout.arrange();
  // The noise that any shapes have taken up is their error.
  learned.missed =
      std::min(reduction.missed + reduction.fitted / readings.size(), 1.0);
  readings.set_layout(layout);
  const Residuals residuals =
      residuals_of(readings, layout, readings.values(), terms);
  layout.scale = residuals.variances(layout).cwiseSqrt();
  const Vector level =
      layout.centre.cwiseAbs().array() + residuals.average.norm();
  if (!layout.scale.allFinite()) throw ExtremeScale();
  if ((layout.scale.array() <= 1e-14 * level.array()).any())
    throw NoVariation();
  if ((layout.scale.array().log10().abs() > 50).any()) throw ExtremeScale();
  learned.unit = layout.scale.norm() / std::sqrt(channels);
  learned.extension.channels.setIdentity(channels, channels);
  if (options.channels.size() > 0) {
    const Vector sd = options.channels.diagonal().cwiseSqrt();
    learned.extension.channels =
        options.channels.cwiseQuotient(sd * sd.transpose());
    learned.unit = layout.scale.cwiseQuotient(sd).norm() / std::sqrt(channels);
    layout.scale = learned.unit * sd;
  }
  readings.set_layout(layout);
  Marginals result{
      residuals.average.cwiseQuotient(layout.for_each_knot(layout.scale)),
      log_amplitude(layout, residuals), Vector::Zero(layout.size())};
  if (reduction.span.size() > 0) {
    result.span =
        layout.for_each_knot(layout.scale).cwiseInverse().asDiagonal() *
        reduction.span;
    result.fitted = reduction.fitted;
  }
  if (!std::isnan(options.power)) {
    Vector y = readings.values();
    result.shape = take_heights(readings, layout, options.power, y);
    result.log_amplitude =
        log_amplitude(layout, residuals_of(readings, layout, y, terms));
  }
  return result;
}

}  // namespace evocurve
