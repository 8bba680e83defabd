#include "learn/setting_sizes.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "learn/setting_removal.h"
#include "linalg/climb.h"
#include "observe/constants.h"

namespace evocurve {
namespace {

// Every variance but the mean's, or its derivative in a coordinate.
struct Variances {
  Vector heritable;  // of each mode, for the link's own measure of its branch
  Vector specific;
  Vector shared;  // of each grouping's columns
};

bool is_share(Index place) {
  return place >= kFirstTerm && (place - kFirstTerm) % kTermBlock == kTermShare;
}

// The information in a variance's logarithm vanishes with the variance, though
// the curvature does not. With this addition a step down is MacKay's, by the
// ratio of the score's two terms. `push` is the prior's part of the `score`.
double added_curvature(double information, double score, double push) {
  const double upward = information + std::max(push, 0.0);
  return (score < 0 ? -score / std::log1p(-score / upward) : upward) -
         information;
}

// The taxa's variances are about the readings' own, and each term's kinds share
// that of its first fit.
Vector prior_medians(const Learned& learned, const Settings& settings) {
  const auto terms = static_cast<Index>(settings.shown.size());
  const double log_unit2 = 2 * std::log(learned.unit);
  Vector point = Vector::Zero(kFirstTerm + terms * kTermBlock);
  point.head(kMeanSize).setConstant(log_unit2);
  for (Index k = 0; k < terms; ++k) {
    const double shown =
        shown_variance(learned.layout, settings, settings.shown[k]);
    point.segment(kFirstTerm + k * kTermBlock, kKinds)
        .setConstant(log_unit2 + std::log((shown + 1e-3) / kKinds));
  }
  return point;
}

class SizeClimb {
 public:
  SizeClimb(SettingTree& model, const TreePlan& plan,
            const Estimation& estimation)
      : model_(model),
        tree_(model.tree()),
        learned_(estimation.learned),
        accrued_(std::max(plan.accrued(), 1e-300)),
        medians_(prior_medians(learned_, model.terms().settings())) {}

  // Whether a coordinate changes the tree's branches. The others cost little.
  bool is_on_tree(Index place) const {
    const Index slopes = model_.terms().settings().slopes;
    return place < kMeanSize ||
           (place >= kFirstTerm && place < kFirstTerm + slopes * kTermBlock);
  }

  bool solve(const Vector& point) {
    bool pruned = solved_.size() > 0;
    if (pruned && point == solved_) return true;
    for (Index place = 0; place < solved_.size(); ++place)
      pruned = pruned && (point[place] == solved_[place] || !is_on_tree(place));
    solved_.resize(0);
    const SettingSizes sizes = sizes_at(point);
    if (!(pruned ? model_.solve_shared(sizes)
                 : model_.solve(side_at(point), sizes))) {
      return false;
    }
    solved_ = point;
    return true;
  }

  // Only the `free` coordinates get derivatives.
  Height at(const Vector& point, const std::vector<Index>& free) {
    if (!solve(point)) return {NAN};
    const Index count = point.size();
    Height result{model_.loglik(), Vector::Zero(count),
                  Matrix::Identity(count, count)};
    if (!free.empty()) differentiate(point, free, result);
    const Vector likelihood = result.gradient;
    add_prior(point, result);
    for (const Index k : free) {
      // Past even odds, it is the rest of a share that vanishes.
      const double sign = is_share(k) && point[k] > 0 ? -1 : 1;
      result.curvature(k, k) +=
          added_curvature(result.curvature(k, k), sign * result.gradient[k],
                          sign * (result.gradient[k] - likelihood[k]));
    }
    return result;
  }

 private:
  void differentiate(const Vector& point, const std::vector<Index>& free,
                     Height& result) {
    const Variances scores = variance_scores(std::any_of(
        free.begin(), free.end(), [&](Index k) { return is_on_tree(k); }));
    const MeanCovariances::Score mean =
        model_.is_flat()
            ? MeanCovariances::Score()
            : model_.mean_covariances().score(tree_, model_.prior(), true);
    Matrix effects(model_.evidence().shift().size(), free.size());
    for (Index k = 0; k < effects.cols(); ++k) {
      const Variances slope = derivative(point, free[k]);
      result.gradient[free[k]] = slope.heritable.dot(scores.heritable) +
                                 slope.specific.dot(scores.specific) +
                                 slope.shared.dot(scores.shared);
      effects.col(k) = effect_of(slope);
      const Index size = free[k] - kMeanSize;
      if (size != 0 && size != 1) continue;
      const double value = std::exp(point[free[k]]);
      result.gradient[free[k]] =
          value * (mean.energy - mean.expected)[size] / 2;
      add_mean_effect(value * mean.moved, size, effects.col(k));
    }
    set_information(effects, free, result.curvature);
  }

  Parameters side_at(const Vector& point) const {
    const double unit2 = std::pow(learned_.unit, 2);
    Parameters side{};
    side.sigma2 = std::exp(point[kTaxaHeritable]) / (unit2 * accrued_);
    side.specific2 = std::exp(point[kTaxaSpecific]) / unit2;
    return side;
  }

  Variances variances_at(const Vector& point) const {
    const Matrix sizes = sizes_at(point).terms;
    const SlopeVariances slopes = model_.slope_variances(sizes);
    const Parameters side = side_at(point);
    Variances result{Vector(tree_.modes()), Vector(tree_.modes()),
                     model_.shared_variances(sizes)};
    result.heritable << side.sigma2 * learned_.basis.variances,
        slopes.heritable;
    result.specific << side.specific2 * learned_.basis.variances,
        slopes.specific;
    return result;
  }

  Variances derivative(const Vector& point, Index coordinate) const {
    constexpr double kStep = 1e-4;
    const Vector step = kStep * Vector::Unit(point.size(), coordinate);
    const Variances up = variances_at(point + step);
    const Variances down = variances_at(point - step);
    return {(up.heritable - down.heritable) / (2 * kStep),
            (up.specific - down.specific) / (2 * kStep),
            (up.shared - down.shared) / (2 * kStep)};
  }

  // What multiplies each mode's heritable variance on a link.
  Vector reach(const ModeTree::Link& link) const {
    Vector result = Vector::Constant(tree_.modes(), link.length);
    result.head(model_.terms().curve_modes())
        .setConstant(link.heritable / side_at(solved_).sigma2);
    return result;
  }

  // The log-likelihood's derivative in each variance. It keeps the shares.
  // Those of the branches are zero, unless they are wanted `on_tree`.
  Variances variance_scores(bool on_tree) {
    const Index modes = tree_.modes();
    Variances result{Vector::Zero(modes), Vector::Zero(modes), Vector()};
    shares_.setZero(modes, static_cast<Index>(tree_.links().size()));
    level_shares_.clear();
    for (int k = 0; k < model_.terms().settings().groupings(); ++k)
      add_level_scores(k, result.shared);
    if (!on_tree) return result;
    Matrix own;
    tree_.descend(
        true, [&](int index, const ModeBelief& /*above*/, const Share& share) {
          const ModeTree::Link& link = tree_.links()[index];
          own = -share.variance;
          tree_.message(index).add_precision(own);
          const Vector score =
              (share.mean.cwiseAbs2() -
               (own.cols() == 1 ? Vector(own) : Vector(own.diagonal()))) /
              2;
          shares_.col(index) = share.mean;
          result.heritable += reach(link).cwiseProduct(score);
          if (link.row != kNone) result.specific += score;
        });
    return result;
  }

  // A level's share is C' P theta, for the columns C and the prior precision P.
  void add_level_scores(int grouping, Vector& scores) {
    const SettingTerms& terms = model_.terms();
    const Matrix& columns = terms.shapes(grouping).columns;
    const Index size = columns.rows();
    const int levels = terms.settings().levels[grouping];
    const Index first = terms.mean_size() + terms.first_shared(grouping);
    const Matrix readers =
        times(model_.level_factor(grouping).inverse(), columns);
    Matrix doubt = Matrix::Zero(size, size);
    for (Index place = first; place < first + levels * size; place += size)
      doubt += tree_.beta_covariance().block(place, place, size, size);
    level_shares_.push_back(times(
        readers.transpose(), Matrix(Eigen::Map<const Matrix>(
                                 tree_.beta().data() + first, size, levels))));
    const Matrix unseen = levels * columns - times(doubt, readers);
    scores.conservativeResize(scores.size() + columns.cols());
    scores.tail(columns.cols()) =
        (level_shares_.back().rowwise().squaredNorm() -
         readers.cwiseProduct(unseen).colwise().sum().transpose()) /
        2;
  }

  // The latent vector whose readings are dV V^-1 y.
  Vector effect_of(const Variances& slope) const {
    const SettingTerms& terms = model_.terms();
    const Index modes = tree_.modes();
    Vector result = Vector::Zero(model_.evidence().shift().size());
    auto shared = result.tail(terms.shared_size());
    Index first = 0;
    for (int k = 0; k < terms.settings().groupings(); ++k) {
      const Matrix& own = level_shares_[k];
      const Matrix moved =
          times(terms.shapes(k).columns,
                scaled_rows(slope.shared.segment(first, own.rows()), own));
      shared.segment(terms.first_shared(k), moved.size()) =
          Eigen::Map<const Vector>(moved.data(), moved.size());
      first += own.rows();
    }
    Matrix curves = Matrix::Zero(modes, shares_.cols());
    for (int index = 0; index < shares_.cols(); ++index) {
      const ModeTree::Link& link = tree_.links()[index];
      auto curve = curves.col(index);
      if (index > 0) curve = curves.col(link.parent);
      tree_.decay(index, curve);
      curve += reach(link)
                   .cwiseProduct(slope.heritable)
                   .cwiseProduct(shares_.col(index));
      if (link.row == kNone) continue;
      result.segment(link.row * modes, modes) =
          curve + slope.specific.cwiseProduct(shares_.col(index));
    }
    return result;
  }

  // The first term has the size a, and the rest have b.
  void add_mean_effect(const Matrix& moved, Index size,
                       Eigen::Ref<Vector> latent) const {
    const Index first = latent.size() - tree_.beta().size();
    for (Index j = size; j < (size == 0 ? 1 : moved.cols()); ++j)
      latent.segment(first + j * tree_.modes(), moved.rows()) = moved.col(j);
  }

  // Half of e' V^-1 e, for each pair of the effects' readings.
  void set_information(const Matrix& effects, const std::vector<Index>& free,
                       Matrix& information) const {
    const Matrix weighed = model_.evidence().weigh(effects);
    const Matrix products =
        times(weighed.transpose(), effects) - tree_.explained(weighed);
    for (Index k = 0; k < effects.cols(); ++k) {
      for (Index j = 0; j < effects.cols(); ++j)
        information(free[j], free[k]) = (products(j, k) + products(k, j)) / 4;
    }
  }

  // Variances are log-normal, and shares are uniform.
  void add_prior(const Vector& point, Height& height) const {
    const double precision = std::pow(constants.prior_spread, -2);
    for (Index place = 0; place < point.size(); ++place) {
      if (is_share(place)) {
        const double share = 1 / (1 + std::exp(-point[place]));
        height.value += point[place] - 2 * std::log1p(std::exp(point[place]));
        height.gradient[place] += 1 - 2 * share;
        height.curvature(place, place) += 2 * share * (1 - share);
        continue;
      }
      const double away = point[place] - medians_[place];
      height.value -= precision * away * away / 2;
      height.gradient[place] -= precision * away;
      height.curvature(place, place) += precision;
    }
  }

  SettingTree& model_;
  const ModeTree& tree_;
  const Learned& learned_;
  double accrued_;
  Vector medians_;
  Vector solved_;
  Matrix shares_;                     // of each link
  std::vector<Matrix> level_shares_;  // of each grouping
};

Vector first_sizes(const Estimation& estimation, const Settings& settings) {
  const Learned& learned = estimation.learned;
  const double least = (estimation.heritable + estimation.specific2) / 1000;
  Vector point = prior_medians(learned, settings);
  point[kTaxaHeritable] = std::log(estimation.heritable + least);
  point[kTaxaSpecific] = std::log(estimation.specific2 + least);
  point.segment(kMeanSize, 2) = learned.mean_spread.sizes.array().log();
  return point;
}

// The fewer of a term's curves can be told from taxa's, the less it may gain
// beyond its least.
Vector greatest_sizes(const SettingTree& model, const Learned& learned) {
  const Settings& settings = model.terms().settings();
  Vector result = prior_medians(learned, settings);
  result.head(kFirstTerm).setConstant(HUGE_VAL);
  for (Index k = 0; k < settings.odds.size(); ++k) {
    auto own = result.segment(kFirstTerm + k * kTermBlock, kTermBlock);
    const double first = model.least()[k] + kKinds * std::exp(own[0]);
    own.setConstant(std::log(first * (settings.odds[k] + 0.01)));
    own[kTermShare] = HUGE_VAL;
  }
  return result;
}

// Climbs in the `free` coordinates until the next step is short, and takes that
// without derivatives. The peak's height is that from before it.
Peak climbed(SizeClimb& sizes, const Vector& start, const Vector& upper,
             const std::vector<Index>& free) {
  constexpr double kShort = 0.3;
  Vector room = Vector::Zero(start.size());
  for (const Index place : free) room[place] = 20;
  Surface surface{[&](const Vector& at) { return sizes.at(at, free); },
                  start - room, (start + room).cwiseMin(upper),
                  [](const Peak& /*from*/, Quadratic& step) {
                    step.lower = step.lower.cwiseMax(-6);
                    step.upper = step.upper.cwiseMin(2);
                  }};
  const auto is_short = [&](const Peak& /*from*/, const QuadraticStep& step) {
    return step.move.cwiseAbs().maxCoeff() < kShort;
  };
  Peak peak = climb(surface, {start, surface.at(start)},
                    {0.02 * static_cast<double>(free.size()), 30, is_short});
  if (!std::isfinite(peak.height.value)) throw SingularCovariance();
  surface.at = [&](const Vector& at) { return sizes.at(at, {}); };
  const QuadraticStep last = step_from(surface, peak, peak.height.curvature);
  peak.point = backtrack(surface, peak, last).value_or(peak).point;
  return peak;
}

Matrix covariance_at(const Peak& peak, const std::vector<Index>& free) {
  Vector moves = Vector::Zero(peak.point.size());
  for (const Index place : free) moves[place] = 1;
  return moves.asDiagonal() *
         regular(Cholesky::of(peak.height.curvature)).inverse() *
         moves.asDiagonal();
}

}  // namespace

SettingSizes sizes_at(const Vector& point) {
  const Index count = (point.size() - kFirstTerm) / kTermBlock;
  SettingSizes result{Matrix(count, kTermBlock),
                      point.segment(kMeanSize, 2).array().exp()};
  for (Index k = 0; k < count; ++k) {
    const auto own = point.segment(kFirstTerm + k * kTermBlock, kTermBlock);
    result.terms.row(k) << own.head(kKinds).array().exp().transpose(),
        1 / (1 + std::exp(-own[kTermShare]));
  }
  return result;
}

SettingFit fit_settings(const Structure& structure,
                        const Measurements& measurements,
                        const Settings& settings, const Estimation& estimation,
                        const std::vector<int>& node, const Matrix& design,
                        const std::optional<FlatMean>& flat,
                        const SettingOptions& options) {
  const Learned& learned = estimation.learned;
  TreePlan plan(structure, node);
  plan.limit_root(learned.root_limit);
  Parameters side{};
  side.mu = estimation.mu;
  plan.set_branches(side);
  const Terms taxa(design);
  SettingTree model(plan, measurements, settings, learned, taxa, flat);
  SizeClimb sizes(model, plan, estimation);

  Vector point = options.start.size() > 0 ? options.start
                                          : first_sizes(estimation, settings);
  // What the tree cannot give stands at nothing, and a grouping has no share.
  constexpr double kNothing = -40;
  std::vector<Index> free;
  for (Index place = 0; place < point.size(); ++place) {
    const bool on_tree = place == kTaxaHeritable || is_share(place);
    if (on_tree &&
        (!options.inherited ||
         place >= kFirstTerm + Index{settings.slopes} * kTermBlock)) {
      point[place] =
          kNothing + (is_share(place) ? 0 : 2 * std::log(learned.unit));
    } else if (!flat || (place != kMeanSize && place != kEffectSize)) {
      free.push_back(place);
    }
  }
  Matrix doubts;
  if (!options.held) {
    const Vector upper = greatest_sizes(model, learned);
    point = point.cwiseMin(upper);
    std::vector<Index> cheap;
    std::copy_if(free.begin(), free.end(), std::back_inserter(cheap),
                 [&](Index place) { return !sizes.is_on_tree(place); });
    if (options.start.size() == 0 && !cheap.empty())
      point = climbed(sizes, point, upper, cheap).point;
    const Peak peak = climbed(sizes, point, upper, free);
    point = peak.point;
    doubts = covariance_at(peak, free);
  }
  if (!sizes.solve(point)) throw SingularCovariance();
  const double loglik = model.loglik();
  Vector squares(settings.groupings());
  for (int k = 0; k < settings.groupings(); ++k)
    squares[k] = model.mean_square(k);
  return {point,   doubts, model.least(),
          squares, loglik, removed_terms(model, measurements, learned)};
}

}  // namespace evocurve
